#include "usage/commands.h"

#include "commands/run.h"

#include <string.h>

#define READS "file target "
#define LEARNS READS "features "
#define FITS LEARNS "model solver sgd "
#define RACES FITS "-solver -threshold race "
#define WALKS FITS "path -C -alpha "
#define DRAWS "picture "
#define JUDGES FITS DRAWS "held_out stratify_split "

// clang-format off
const cli_command cli_commands[] = {
    {"fit", "DATA", "Fit a model and report on it",
     "DATA is delimited text, a LIBSVM file or a .npy array, gzipped or not; - is standard input. "
     "The report says what was read and assumed, whether the fit converged, how well the model "
     "does, and which terms matter most.",
     "iris.csv --target species -o iris.json\n"
     "iris.csv --positive virginica --features petal_width --penalty none\n"
     "train.svm --penalty l1 --C 0.1 --test test.svm\n"
     "patients.csv --penalty l1 --standardize --penalty-factor age=0,sex=0 --lower dose=0\n"
     "X.npy --labels y.npy --test-size 0.25 --json",
     FITS "model_file terms held_out stratify_split fit_trace start json", cli_fit},
    {"predict", "MODEL DATA", "Write a prediction for each row, as CSV",
     "Columns are matched by name, in any order, and the target need not be among them. There is "
     "one line for each row, in order: kept columns, prediction, then p_CLASS and score_CLASS. "
     "Memory does not grow with the file.",
     "iris.json new.csv\n"
     "iris.json new.csv --proba --keep id -o predictions.csv",
     READS "stream threshold threads predictions", cli_predict},
    {"score", "MODEL DATA", "Judge a model on labelled data",
     "Prints accuracy, log loss, ROC AUC, precision and recall for each class, and the confusion "
     "matrix.",
     "iris.json test.csv\n"
     "spam.json test.csv --threshold 0.9 --json",
     READS "threshold threads json", cli_score},
    {"cv", "DATA", "Choose C by cross-validation, and fit",
     "Tries each C, and each of --l1-ratios, on shuffled, stratified folds, and refits the best on "
     "all rows. Levels and means are learned from the training rows of each fold.",
     "iris.csv -o iris.json\n"
     "genes.csv --target tumour --standardize --l1-ratios 0.5,1 --one-se",
     WALKS "cv folds -keep_paths model_file terms held_out json", cli_cv},
    {"path", "DATA", "Follow the coefficients along C",
     "Fits from the strongest penalty to the weakest, each fit starting from the last, and shows "
     "where each term enters.",
     "iris.csv --penalty l1 --standardize\n"
     "iris.csv --Cs 0.01,0.1,1,10 -o path.csv",
     WALKS "-threshold path_file json", cli_path},
    {"summary", "DATA", "Print estimates, standard errors and tests",
     "The table that statistics packages print: no penalty, complete rows only, and each level "
     "or class against a reference. Collinear terms are marked as aliased. Under separation the "
     "diverging terms have no estimate, and the exit status is 3.",
     "admissions.csv --target admit --categorical rank\n"
     "school.csv --target track --reference track=academic --reference ses=low\n"
     "trial.csv --firth --json",
     LEARNS "summary -reference_class C fit_intercept max_iter threads json", cli_summary},
    {"compare", "DATA", "Race the solvers on your data",
     "Runs each solver from zero coefficients and gives its best time, its passes over the data, "
     "and its gap: the relative distance of its objective from that of a separate, tight fit.",
     "iris.csv\n"
     "train.svm --solvers lbfgs,saga --time-limit 60 --trace race.csv",
     RACES "race_trace json", cli_compare},
    {"plot", "KIND ...", "Draw a picture",
     "The name of the output file, ending in .png, .svg or .pdf, chooses its format. Drawing needs "
     "gnuplot (in Debian, gnuplot-nox). Where MODEL is left out, one is fitted to DATA first.",
     "boundary iris.csv --features petal_length,petal_width -o iris.png\n"
     "roc model.json test.csv -o roc.pdf",
     "", NULL},
    {"plot sigmoid", "", "The logistic function",
     "Draws 1 / (1 + exp(-t)) for t from -10 to 10.",
     "-o sigmoid.svg",
     DRAWS, cli_plot_sigmoid},
    {"plot curve", "[MODEL] DATA", "Each class's probability along one term",
     "Other terms stay at their means. Marks show the rows of each class, and a dotted line each "
     "place where the prediction changes.",
     "iris.csv --positive virginica --features petal_width -o curve.png\n"
     "iris.json iris.csv --x petal_length -o curve.pdf",
     JUDGES "x_axis", cli_plot_curve},
    {"plot boundary", "[MODEL] DATA", "Decision regions and probability contours",
     "Draws the rows over two terms, with the region in which each class is predicted. Other terms "
     "stay at their means.",
     "iris.csv --features petal_length,petal_width --contours versicolor -o regions.png\n"
     "iris.json iris.csv --x sepal_length --y petal_width -o regions.svg",
     JUDGES "x_axis plane", cli_plot_boundary},
    {"plot convergence", "DATA", "Each solver's gap against time",
     "Runs the race of the compare command.",
     "iris.csv --solvers lbfgs,newton-cg,saga -o race.png",
     RACES DRAWS, cli_plot_convergence},
    {"plot path", "DATA", "The coefficients along C",
     "Each coefficient is multiplied by its term's standard deviation, so that all share a scale. "
     "The strongest are named.",
     "iris.csv --positive virginica --penalty l1 --standardize -o path.png",
     WALKS "-threshold " DRAWS, cli_plot_path},
    {"plot cv", "DATA", "The cross-validated score along C",
     "Draws the mean over folds with one standard error, and marks the chosen C.",
     "iris.csv -o cv.png",
     WALKS "cv folds -keep_paths " DRAWS, cli_plot_cv},
    {"plot roc", "[MODEL] DATA", "ROC curves",
     "With more than two classes, each is judged against the rest.",
     "model.json test.csv -o roc.png\n"
     "iris.csv --test-size 0.25 -o roc.png",
     JUDGES, cli_plot_roc},
    {"plot calibration", "[MODEL] DATA", "Observed against predicted probability",
     "Sorts the rows into bins by predicted probability, and draws the share of each bin that "
     "belongs to the class, with its 95% Wilson interval.",
     "model.json test.csv --bins 5 -o calibration.png",
     JUDGES "bins", cli_plot_calibration},
    {"plot confusion", "[MODEL] DATA", "The confusion matrix",
     "Each cell is shaded by its share of the true class.",
     "model.json test.csv -o confusion.png",
     JUDGES, cli_plot_confusion},
    {"info", "", "Show the version, instruction set, BLAS and threads",
     "Give this output with any report of a fault or a timing.",
     "--json",
     "json", cli_info},
    {"help", "[TOPIC] [KIND]", "Explain a command",
     "TOPIC is a command; or man for the manual page, completion for the bash completion script, "
     "or options for every option in Markdown.",
     "plot boundary\n"
     "man | man -l -",
     "", cli_help},
    {0},
};
// clang-format on

const char *cli_subcommand_name(const cli_command *parent, const cli_command *command)
{
    const char *space = strchr(command->name, ' ');
    if (!parent) return space ? NULL : command->name;
    return space && strncmp(command->name, parent->name, space - command->name) == 0 ? space + 1
                                                                                     : NULL;
}
