/* Decide on three applications, each by its own amount. `train.py` writes loans.c and loans.h, and builds this. */

#include <stdio.h>

#include "loans.h"

static int decide(double amount, double score, const char *job, const char *applied) {
    double cells[LOANS_N_COLUMNS], row[LOANS_N_FEATURES];
    cells[LOANS_COLUMN_AMOUNT] = amount;
    cells[LOANS_COLUMN_SCORE] = score;
    cells[LOANS_COLUMN_JOB] = loans_level(LOANS_COLUMN_JOB, job);
    cells[LOANS_COLUMN_APPLIED] = loans_time(LOANS_COLUMN_APPLIED, applied);
    loans_encode(cells, row);

    double costs[LOANS_N_CLASSES * LOANS_N_ANSWERS] = {0};
    double *if_bad = costs + LOANS_CLASS_BAD * LOANS_N_ANSWERS, *if_good = costs + LOANS_CLASS_GOOD * LOANS_N_ANSWERS;
    if_bad[LOANS_ANSWER_ACCEPT] = 0.75 * amount;
    if_good[LOANS_ANSWER_REJECT] = 0.12 * amount;
    if_bad[LOANS_ANSWER_REVIEW] = if_good[LOANS_ANSWER_REVIEW] = 400;

    double chances[LOANS_N_CLASSES];
    int answer = loans_predict_with_costs(row, costs);
    if (answer < 0 || loans_probabilities(row, chances) < 0) {
        fprintf(stderr, "The application of %s cannot be read.\n", applied);
        return 1;
    }
    printf("%6.0f, bad with a chance of %.2f: %s\n", amount, chances[LOANS_CLASS_BAD], loans_answer_names[answer]);
    return 0;
}

int main(void) {
    int failures = decide(5000, 760, "Employed", "2025-02-03T14:30");
    failures += decide(2000, NAN, "self-employed", "2025-02-04T03:10");
    failures += decide(40000, NAN, "self-employed", "2025-02-04T03:10");
    return failures;
}
