/* Real files, each as its makers saved it. The objectives are scikit-learn's, by newton-cholesky at
 * C = 1 and tol = 1e-13, on the same encoding made with pandas. It stops short on
 * svmlight_classification.txt, which holds a 1e10: that figure is from SciPy's BFGS on scaled
 * columns. */
#include "files.h"

#include <libgen.h>
#include <unistd.h>

static const struct {
    const char *name, *settings;
    int64_t rows, terms;
    double objective;
    const char *last_terms; /* all of them, unless they are many */
} files[] = {
    {"Default.csv", "target=default", 10000, 4, 0.0785874169995,
     "student[No]|student[Yes]|balance|income"},
    {"Heart.csv", "", 303, 20, 0.33935300022,
     "Age|Sex|ChestPain[asymptomatic]|ChestPain[nonanginal]|ChestPain[nontypical]|ChestPain["
     "typical]|RestBP|Chol|Fbs|RestECG|MaxHR|ExAng|Oldpeak|Slope|Ca|Ca[NA]|Thal[fixed]|Thal[normal]"
     "|Thal[reversable]|Thal[NA]"},
    {"SAheart.data", "", 462, 10, 0.511473790234,
     "sbp|tobacco|ldl|adiposity|famhist[Absent]|famhist[Present]|typea|obesity|alcohol|age"},
    {"Smarket.csv", "drop=Today", 1250, 7, 0.688203499021, "Year|Lag1|Lag2|Lag3|Lag4|Lag5|Volume"},
    {"anes96.csv", "", 944, 9, 0.22625781341,
     "popul|TVnews|selfLR|ClinLR|DoleLR|PID|age|educ|income"},
    {"bank.csv", "", 4521, 51, 0.241999473041,
     "poutcome[other]|poutcome[success]|poutcome[unknown]"},
    {"binary.csv", "target=admit", 400, 3, 0.575368018924, "gre|gpa|rank"},
    {"endometrial.csv", "", 79, 3, 0.426270545885, "NV|PI|EH"},
    {"hsbdemo.csv", "target=prog", 200, 16, 0.776044899051,
     "female[female]|female[male]|ses[high]|ses[low]|ses[middle]|schtyp[private]|schtyp[public]|"
     "read|write|math|science|socst|honors[enrolled]|honors[not enrolled]|awards|cid"},
    {"ionosphere.csv", "", 351, 34, 0.271126446744, "x32|x33|x34"},
    {"iris.csv", "", 150, 4, 0.192575444027, "sepal_length|sepal_width|petal_length|petal_width"},
    {"penguins.csv", "target=species", 344, 15, 0.0188743394863,
     "island[Biscoe]|island[Dream]|island[Torgersen]|bill_length_mm|bill_length_mm[NA]|bill_depth_"
     "mm|bill_depth_mm[NA]|flipper_length_mm|flipper_length_mm[NA]|body_mass_g|body_mass_g[NA]|sex["
     "female]|sex[male]|sex[NA]|year"},
    {"pima-indians-diabetes.csv", "", 768, 8, 0.471543141289, "x6|x7|x8"},
    {"sex2.csv", "target=case", 239, 6, 0.607700764779, "age|oc|vic|vicl|vis|dia"},
    {"spambase.data", "", 4601, 57, 0.211648919339,
     "capital_run_length_average|capital_run_length_longest|capital_run_length_total"},
    {"spambase_bom_semicolon.csv", "", 4601, 57, 0.211648919339,
     "capital_run_length_average|capital_run_length_longest|capital_run_length_total"},
    {"titanic_train.csv", "target=Survived", 891, 12, 0.442299611537,
     "Pclass|Sex[female]|Sex[male]|Age|Age[NA]|SibSp|Parch|Fare|Embarked[C]|Embarked[Q]|Embarked[S]"
     "|Embarked[NA]"},
    {"vowel.train", "target=y", 528, 10, 1.0613984317, "x.1|x.2|x.3|x.4|x.5|x.6|x.7|x.8|x.9|x.10"},
    {"vowel.test", "target=y", 462, 10, 0.962074843695, "x.1|x.2|x.3|x.4|x.5|x.6|x.7|x.8|x.9|x.10"},
    {"wdbc.data", "target=2 drop=1", 569, 30, 0.094542374746, "x30|x31|x32"},
    {"wine.data", "target=1", 178, 13, 0.0622357198968, "x12|x13|x14"},
    {"winequality-red.csv", "", 1599, 11, 0.948958089209,
     "fixed acidity|volatile acidity|citric acid|residual sugar|chlorides|free sulfur "
     "dioxide|total sulfur dioxide|density|pH|sulphates|alcohol"},
    {"heart_scale", "", 270, 13, 0.350574904509, ""},
    {"a1a", "", 1605, 119, 0.321202617929, ""},
    {"agaricus.txt.train", "", 6513, 126, 0.0151204779827, ""},
    {"agaricus.txt.test", "", 1611, 126, 0.0346779423886, ""},
    {"dna.scale", "", 2000, 180, 0.0796152228309, ""},
    {"dna.scale.t", "", 1186, 180, 0.0778016836211, ""},
    {"qid_unsorted.txt", "", 119, 136, 0.547111924844, ""},
    {"svmlight_classification.txt", "", 6, 21, 0.298085347048, ""},
    {"toy_X.npy", "labels=toy_y.npy", 50, 2, 0.0279120178569, ""},
    {"NCI60data.npy", "labels=NCI60labs.csv", 64, 6830, 0.00914063380122, ""},
};

static void enter_data_folder(void)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s", shared_file("iris.csv"));
    assert_int_equal(chdir(dirname(path)), 0);
}

static void each_file_gives_its_terms_and_the_model_of_scikit_learn(void **state)
{
    enter_data_folder();
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        assert_ok(read_file(files[i].name, files[i].settings));
        assert_int_equal(slg_table_rows(last.table), files[i].rows);
        assert_int_equal(slg_data_cols(slg_design_data(last.design)), files[i].terms);
        assert_contains(entry("terms"), files[i].last_terms);
        slg_model *model = fit_last("tol=1e-10");
        assert_near(slg_report_number(slg_model_report(model), "objective") / files[i].objective, 1,
                    1e-9);
        slg_model_free(model);
    }
}

static void a_multilabel_file_is_refused(void **state)
{
    assert_fails(read_file(shared_file("svmlight_multilabel.txt"), ""), SLG_EINVAL,
                 "line 2: '1,0' is a list of labels");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_file_gives_its_terms_and_the_model_of_scikit_learn),
        cmocka_unit_test(a_multilabel_file_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
