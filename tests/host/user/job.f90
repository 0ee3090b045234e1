! Fits and predicts. Of the rows at x = 1, three in four are positive.
program job
    use softlogit
    implicit none
    double precision :: X(8, 1) = reshape([0, 0, 0, 0, 1, 1, 1, 1], [8, 1])
    double precision, allocatable :: P(:, :)
    type(slg_classifier) :: model
    integer :: stat

    call model%set('penalty', 'none', stat)
    if (stat == SLG_OK) call model%fit(X, [0, 0, 0, 1, 0, 1, 1, 1], stat)
    if (stat == SLG_OK) call model%predict_proba(X, P, stat)
    if (stat /= SLG_OK) error stop 1
    print '(f8.6)', P(8, 2)
    call model%free()
end program
