"""The C that reads levels and dates. It is the same for every model; `cells` writes the tables that it looks into."""

BEFORE_THE_TABLES = {
    "level": "typedef struct { int column; const char *key; double cell; } level;",
    "level_number": "typedef struct { int column; double low, high, cell; } level_number;",
    "level_column": "typedef struct { int column, is_remark; double blank, unknown, of_other_forms; } level_column;",
    "letter": "typedef struct { u32 code; const char *key; } letter;",
    "date_column": """\
/* Its clocks are ahead of UTC by changes[2 * k + 1] seconds from the moment changes[2 * k] on. */
typedef struct {
    int column;
    const char *order;
    int first_year, has_zone, n_changes;
    const i64 *changes;
} date_column;""",
}

AFTER_THE_TABLES = {
    "COUNT": "#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))",
    "is_digit": "static int is_digit(char c) { return c >= '0' && c <= '9'; }",
    "compare": """\
static int compare(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return (u8)*a - (u8)*b;
}""",
    "is_accent": """\
/* U+0300 to U+036F, in two bytes. */
static int is_accent(const char *c) { return (u8)*c == 0xCC || ((u8)*c == 0xCD && (u8)c[1] < 0xB0); }""",
    "fold": """\
/* Write a UTF-8 text without its spaces, in lower case and in one Unicode form. 0 if it is longer than any level. */
static int fold(const char *text, char *key) {
    int length = 0;
    while (*text) {
        int n_bytes = (u8)*text >= 0xF0 ? 4 : (u8)*text >= 0xE0 ? 3 : (u8)*text >= 0xC0 ? 2 : 1;
        u32 code = n_bytes == 1 ? (u8)*text : (u8)*text & (0x7Fu >> n_bytes);
        char same[5] = {*text++};
        for (int k = 1; k < n_bytes && (*text & 0xC0) == 0x80; k++) {
            code = code << 6 | (*text & 0x3F);
            same[k] = *text++;
        }
        int at = 0;
        for (int span = COUNT(letters); span > 1; span -= span / 2)
            if (letters[at + span / 2].code <= code) at += span / 2;
        for (const char *c = letters[at].code == code ? letters[at].key : same; *c; c++) {
            if (length == LONGEST_KEY) return 0;
            key[length++] = *c;
        }
    }
    key[length] = 0;
    for (int k = 0; k + 3 < length; k++) { /* the accents of one letter may come in any order */
        char *a = key + k, *b = a + 2, first[2] = {a[0], a[1]};
        if (!is_accent(a) || !is_accent(b) || (a[0] == b[0] ? (u8)a[1] <= (u8)b[1] : (u8)a[0] < (u8)b[0])) continue;
        a[0] = b[0], a[1] = b[1], b[0] = first[0], b[1] = first[1];
        k = MAX(k - 3, -1);
    }
    return 1;
}""",
    "is_blank": """\
static int is_blank(const char *key, const char *const *words, int n_words) {
    for (int k = 0; k < n_words; k++)
        if (!compare(key, words[k])) return 1;
    return 0;
}""",
    "clock_of": """\
/* A moment as the clocks of a column's zone show it. Their rules come round every 400 years. */
static double clock_of(const date_column *date, double moment) {
    double within = MIN(moment, 1e11), cycle = 146097.0 * 86400;
    while (within >= END_OF_CHANGES) within -= cycle;
    int at = 0;
    for (int span = date->n_changes; span > 1; span -= span / 2)
        if ((double)date->changes[2 * (at + span / 2)] <= within) at += span / 2;
    return moment + (double)date->changes[2 * at + 1];
}""",
    "days_until": """\
/* From 1970 to the first of a month, which may be month 13. Years begin in March here, so leap days come last. */
static double days_until(double year, int month) {
    if (month < 3) year -= 1, month += 12;
    double leap_days = floor(year / 4) - floor(year / 100) + floor(year / 400);
    return 365 * year + leap_days + (153 * (month - 3) + 2) / 5 - 719468;
}""",
    "hour_of": "static double hour_of(double clock) { return (clock - floor(clock / 86400) * 86400) / 3600; }",
    "weekday_of": """\
static double weekday_of(double clock) {
    double day = floor(clock / 86400) + 3; /* 1970 began on a Thursday */
    return day - floor(day / 7) * 7;
}""",
    "find_month": """\
/* The month, from 0; and the day in it, from 1. */
static double find_month(double clock, double *day_of_the_month) {
    double day = *day_of_the_month = floor(clock / 86400), year = floor(day / 365.2425) + 1971;
    if (day != day) return NAN;
    while (days_until(year, 1) > day) year -= 1;
    int month = 12;
    while (days_until(year, month) > day) month--;
    *day_of_the_month = 1 + day - days_until(year, month);
    return month - 1;
}""",
    "month_of": "static double month_of(double clock) {\n    double day;\n    return find_month(clock, &day);\n}",
    "day_of_the_month_of": """\
static double day_of_the_month_of(double clock) {
    double day;
    find_month(clock, &day);
    return day;
}""",
    "digits": """\
/* Read up to so many digits, and say how many there were. */
static int digits(const char **text, int most, double *value) {
    int count = 0;
    for (*value = 0; count < most && is_digit(**text); count++) *value = 10 * *value + (*(*text)++ - '0');
    return count;
}""",
    "skip": """\
/* Pass over a word, in either case, if it comes next. */
static int skip(const char **text, const char *word) {
    int k = 0;
    for (; word[k]; k++)
        if ((*text)[k] != word[k] && !(word[k] >= 'a' && (*text)[k] == word[k] - 'a' + 'A')) return 0;
    *text += k;
    return 1;
}""",
    "day_in": """\
/* The days since 1970, from three numbers in an order such as "dmy"; or inf. */
static double day_in(const double *numbers, const int *lengths, const char *order, int first_year) {
    double year = 0, month = 0, day = 0;
    for (int k = 0; k < 3; k++) {
        if (order[k] != 'y' && lengths[k] > 2) return INFINITY;
        if (order[k] == 'd') day = numbers[k];
        else if (order[k] == 'm') month = numbers[k];
        else if (lengths[k] == 4) year = numbers[k];
        else if (lengths[k] == 2) year = first_year + fmod(numbers[k] + 2000 - first_year, 100);
    }
    if (year < 1 || month < 1 || month > 12 || day < 1) return INFINITY;
    day += days_until(year, (int)month) - 1;
    return day < days_until(year, (int)month + 1) ? day : INFINITY;
}""",
    "read_day": """\
/* The days since 1970, or inf. Without the column's order, only a day that can be read in one way is read. If the
 * column's days have no marks, its order ends in the length of their years, as in "dmy4". */
static double read_day(const char **text, const char *order, int first_year) {
    static const char orders[3][4] = {"ymd", "dmy", "mdy"};
    double numbers[3], found = INFINITY;
    int lengths[3] = {4, 2, 2}, n_digits = 0;
    while (n_digits < 15 && is_digit((*text)[n_digits])) n_digits++;
    int is_own = *order && order[3] && n_digits == 4 + order[3] - '0';
    if (is_own || n_digits == 8 || n_digits == 14) {
        for (int k = 0; k < 3; k++) {
            if (is_own) lengths[k] = order[k] == 'y' ? n_digits - 4 : 2;
            digits(text, lengths[k], &numbers[k]);
        }
        return day_in(numbers, lengths, is_own ? order : orders[0], first_year);
    }
    lengths[0] = digits(text, 4, &numbers[0]);
    numbers[2] = 1; /* a quarter or a month is its first day */
    if (lengths[0] == 4 && (skip(text, "Q") || skip(text, "-Q"))) {
        digits(text, 1, &numbers[1]);
        numbers[1] = 3 * numbers[1] - 2;
        return day_in(numbers, lengths, orders[0], first_year);
    }
    char mark[2] = {**text == '-' || **text == '/' || **text == '.' ? **text : '-'};
    for (int k = 1; k < 3; k++) {
        int is_month = k == 2 && lengths[0] == 4 && lengths[1] == 2 && *mark != '.';
        if (!skip(text, mark)) return is_month ? day_in(numbers, lengths, orders[0], first_year) : INFINITY;
        lengths[k] = digits(text, 4, &numbers[k]);
    }
    if (*order && (lengths[0] < 4 || *order == 'y')) return day_in(numbers, lengths, order, first_year);
    for (int k = 0; k < 3; k++) {
        double day = day_in(numbers, lengths, orders[k], first_year);
        if (day < INFINITY && found < INFINITY && day != found) return INFINITY;
        found = MIN(found, day);
    }
    return found;
}""",
    "read_moment": """\
/* The seconds since 1970 in UTC, or inf. `offset` gets that of the text, or NaN if it has none. */
static double read_moment(const char *text, const char *order, int first_year, double *offset) {
    double hour = 0, minute = 0, second = 0, part = 0;
    while (skip(&text, " ")) {}
    double day = read_day(&text, order, first_year);
    *offset = NAN;
    int is_iso = is_digit(*text) || skip(&text, "t");
    if (is_iso || (skip(&text, " ") && is_digit(*text))) {
        if (!digits(&text, 2, &hour) || !(is_iso || *text == ':')) return INFINITY;
        if ((skip(&text, ":") || is_digit(*text)) && digits(&text, 2, &minute) < 2) return INFINITY;
        if ((skip(&text, ":") || is_digit(*text)) && digits(&text, 2, &second) < 2) return INFINITY;
        if (skip(&text, ".") || skip(&text, ",")) {
            int n_digits = digits(&text, 15, &part);
            part /= pow(10, n_digits);
        }
        skip(&text, " ");
        int is_pm = skip(&text, "pm");
        if (is_pm || skip(&text, "am")) hour = hour > 12 ? 24 : fmod(hour, 12) + 12 * is_pm;
        skip(&text, " ");
        if (skip(&text, "z") || skip(&text, "utc") || skip(&text, "gmt")) *offset = 0;
        if (*text == '+' || *text == '-') {
            double sign = *text++ == '-' ? -1 : 1, hours, minutes;
            int n_digits = digits(&text, 2, &hours);
            skip(&text, ":");
            if (!n_digits || hours > 23 || digits(&text, 2, &minutes) == 1) return INFINITY;
            *offset = sign * (3600 * hours + 60 * minutes);
        }
    }
    while (skip(&text, " ") || skip(&text, "\\r") || skip(&text, "\\n")) {}
    if (*text || hour > 23 || minute > 59 || second > 59) return INFINITY;
    return 86400 * day + (3600 * hour + 60 * minute + second + part) - (*offset == *offset ? *offset : 0);
}""",
    "cell_of_stamp": """\
static double cell_of_stamp(int column, const char *text) {
    char key[LONGEST_KEY + 1];
    for (const date_column *date = dates; date < dates + COUNT(dates); date++) {
        if (date->column != column) continue;
        if (!text || (fold(text, key) && is_blank(key, no_dates, COUNT(no_dates)))) return NAN;
        double offset, moment = read_moment(text, date->order, date->first_year, &offset);
        if (moment == INFINITY) return moment;
        if (offset != offset) return clock_of(date, moment) == moment ? moment : INFINITY; /* UTC, or local time? */
        return date->has_zone || offset == 0 ? moment : INFINITY;
    }
    return INFINITY;
}""",
    "read_number": """\
/* The number in a folded text, or NaN. */
static double read_number(const char *key) {
    if (!compare(key, "true") || !compare(key, "false")) return *key == 't';
    double sign = skip(&key, "-") ? -1 : 1, whole, part = 0, power = 0;
    skip(&key, "+");
    int n_whole = digits(&key, 99, &whole), n_decimals = skip(&key, ".") ? digits(&key, 99, &part) : 0;
    if (skip(&key, "e")) {
        int is_negative = skip(&key, "-");
        skip(&key, "+");
        if (!digits(&key, 3, &power)) return NAN;
        if (is_negative) power = -power;
    }
    if (*key || !(n_whole + n_decimals)) return NAN;
    return sign * (whole * pow(10, power) + part * pow(10, power) / pow(10, n_decimals));
}""",
    "look_up": """\
/* `levels` has its four kinds of keys one after the other, each sorted by column and key. */
static const level *look_up(int kind, int column, const char *key) {
    int low = level_starts[kind], high = level_starts[kind + 1];
    while (low < high) {
        const level *middle = levels + (low + high) / 2;
        int order = column != middle->column ? column - middle->column : compare(key, middle->key);
        if (!order) return middle;
        if (order < 0) high = (int)(middle - levels);
        else low = (int)(middle - levels) + 1;
    }
    return 0;
}""",
    "loosen": """\
/* Take away full stops at the end, and the needless zeros of a band such as "(0.0, 25.0]". */
static void loosen(char *key) {
    int length = 0;
    for (const char *c = key; *c; c++) {
        const char *next = c + 1;
        while (*c == '.' && *next == '0') next++;
        if (next > c + 1 && length && is_digit(c[-1]) && (*next == ',' || *next == ')' || *next == ']')) c = next;
        key[length++] = *c;
    }
    while (length && key[length - 1] == '.') length--;
    key[length] = 0;
}""",
    "mask_numbers": """\
/* Write each number as 0, which leaves a cell's form: "<1,200.5" becomes "<0". Says whether there was a number. */
static int mask_numbers(char *key) {
    int length = 0, has_number = 0;
    for (const char *c = key; *c; c++) {
        int is_within = length && key[length - 1] == '0';
        int is_mark = *c == '.' || *c == ',' || *c == '\\'' || (!is_within && (*c == '-' || *c == '+'));
        has_number |= is_digit(*c);
        if (is_digit(*c) ? !is_within : !(is_mark && is_digit(c[1]))) key[length++] = is_digit(*c) ? '0' : *c;
    }
    key[length] = 0;
    return has_number;
}""",
    "cell_of_text": """\
static double cell_of_text(int column, const char *text) {
    enum { EXACT, FOLDED, LOOSE, FORM };
    const level_column *own = level_columns;
    while (own->column != column)
        if (++own == level_columns + COUNT(level_columns)) return INFINITY;
    if (!text) return own->blank;
    char key[LONGEST_KEY + 1];
    const level *found = look_up(EXACT, column, text);
    if (!found && !fold(text, key)) return own->unknown;
    if (found || (found = look_up(FOLDED, column, key))) return found->cell;
    if (is_blank(key, no_levels, COUNT(no_levels))) return own->blank;
    double offset, number = read_number(key);
    if (number != number) number = read_moment(text, "", 1969, &offset);
    for (const level_number *each = level_numbers; each < level_numbers + COUNT(level_numbers); each++) {
        int is_near = each->low == each->high ? number == each->low : number != floor(number);
        if (each->column == column && is_near && each->low <= number && number <= each->high) return each->cell;
    }
    loosen(key);
    if ((found = look_up(LOOSE, column, key)) || (found = look_up(FOLDED, column, key))) return found->cell;
    if (!own->is_remark || !mask_numbers(key)) return own->unknown;
    return (found = look_up(FORM, column, key)) ? found->cell : own->of_other_forms;
}""",
}
