import signal

# A shell starts background jobs with Ctrl-C ignored, and children inherit that. The tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)
