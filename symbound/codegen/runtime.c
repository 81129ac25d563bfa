static int sb_within(double x, double low, double high)
{
    return low <= x && x <= high;
}

static double sb_max(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

static double sb_sign(double x)
{
    return x > 0.0 ? 1.0 : x < 0.0 ? -1.0 : x;
}

static double sb_horner(double z, const double *coefficients, int count)
{
    double value = coefficients[count - 1];
    for (int k = count - 2; k >= 0; k--) value = value * z + coefficients[k];
    return value;
}

/* exp(x^2) erfc(x). The square is split, so that its rounding does not reach the exponential. */
static double sb_erfcx(double x)
{
    const double square = x * x;
    if (x < 12.0) return x < -27.0 ? INFINITY : exp(square) * (1.0 + fma(x, x, -square)) * erfc(x);
    double sum = 1.0;
    for (int k = 16; k > 0; k--) sum = 1.0 - sum * (k - 0.5) / square;
    return 0.5641895835477563 * sum / x;
}

/* exp(-|x|) I(order, x), from the power series or the asymptotic series. */
static double sb_ive(double order, double x)
{
    double term = 1.0, sum = 1.0;
    if (order == floor(order)) {
        order = fabs(order);
        if (x < 0.0) return (fmod(order, 2.0) == 0.0 ? 1.0 : -1.0) * sb_ive(order, -x);
    }
    if (x < 20.0 + 0.5 * order * order) {
        for (double k = 1.0; fabs(term) > 1e-17 * fabs(sum) || k <= -order; k++)
            sum += term *= 0.25 * x * x / (k * (k + order));
        return sum * exp(-x) * pow(0.5 * x, order) / tgamma(order + 1.0);
    }
    for (double k = 1.0; fabs(term) > 1e-17 && k < 2.0 * x; k++)
        sum += term *= (k - 0.5 - order) * (k - 0.5 + order) / (2.0 * k) / x;
    return 0.3989422804014327 * sum / sqrt(x);
}

/* Derivative n of the digamma function, for x > 0, by recurrence and the asymptotic series. */
static double sb_polygamma(double n, double x)
{
    static const double bernoulli[] = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66,
                                       -691.0 / 2730, 7.0 / 6, -3617.0 / 510};
    double sum = 0.0;
    if (!(x > 0.0)) return NAN;
    for (; x < 15.0 + n; x++) sum += pow(x, -n - 1.0);
    sum += (n == 0.0 ? -log(x) : pow(x, -n) / n) + 0.5 * pow(x, -n - 1.0);
    double factor = 0.5 * (n + 1.0) * pow(x, -n - 2.0);
    for (int k = 1; k <= 8; k++) {
        sum += bernoulli[k - 1] * factor;
        factor *= (2 * k + n) * (2 * k + n + 1.0) / ((2 * k + 1.0) * (2 * k + 2.0) * x * x);
    }
    return (fmod(n, 2.0) == 0.0 ? -sum : sum) * tgamma(n + 1.0);
}

/* The double that has as many doubles between it and a as between it and b. */
static double sb_between(double a, double b)
{
    int64_t rank = 0;
    for (int k = 0; k < 2; k++) {
        const double x = k ? a : b, size = fabs(x);
        int64_t bits;
        memcpy(&bits, &size, sizeof bits);
        rank += (x < 0.0 ? -bits : bits) / 2;
    }
    const int64_t bits = rank < 0 ? -rank : rank;
    double size;
    memcpy(&size, &bits, sizeof size);
    size = rank < 0 ? -size : size;
    return a < size && size < b ? size : nextafter(a, b);
}

/* The t in (low, high) at which a monotone function equals x, by bisection. */
static double sb_invert(double (*f)(double, const double *), const double *others, double low,
                        double high, double x)
{
    double a = nextafter(low, high), b = nextafter(high, low);
    const double width = fmin(b - a, 2.0), start = fmin(fmax(-1.0, a), b - width);
    const int rising = f(start + 0.25 * width, others) < f(start + 0.75 * width, others);
    if (isnan(x)) return x;
    while (nextafter(a, b) < b) {
        const double t = sb_between(a, b), value = f(t, others);
        if (value == x && x != 0.0) return t;
        const int is_below = rising ? value < x : value > x;
        if (isnan(value) || value == x ? t < start + 0.5 * width : is_below) a = t;
        else b = t;
    }
    return fabs(f(a, others) - x) < fabs(f(b, others) - x) ? a : b;
}

/* The integral over one panel by Kronrod's 7-point rule, halved while Gauss's rule disagrees. */
static double sb_panel(double (*f)(double, const double *), const double *others, double left,
                       double width, double scale)
{
    static const double nodes[] = {0.0, 0.43424374934680254, 0.7745966692414834, 0.9604912687080203};
    static const double kronrod[] = {0.45091653865847414, 0.40139741477596225, 0.26848808986833345,
                                     0.10465622602646726};
    static const double gauss[] = {8.0 / 9, 0.0, 5.0 / 9, 0.0};
    const double half = 0.5 * width;
    double fine = 0.0, coarse = 0.0, size = 0.0;
    for (int k = -3; k <= 3; k++) {
        const int j = k < 0 ? -k : k;
        const double value = half * f(left + half * (1.0 + copysign(nodes[j], k)), others);
        fine += kronrod[j] * value;
        coarse += gauss[j] * value;
        size += kronrod[j] * fabs(value);
    }
    scale = fmax(scale, size);
    if (!(fabs(fine - coarse) > 2e-10 * scale + 1e-320) || width < 0x1p-12) return fine;
    return sb_panel(f, others, left, half, scale) + sb_panel(f, others, left + half, half, scale);
}

static double sb_integrate(double (*f)(double, const double *), const double *others)
{
    return sb_panel(f, others, 0.0, 1.0, 0.0);
}
