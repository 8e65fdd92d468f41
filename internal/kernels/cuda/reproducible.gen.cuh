// Code generated from internal/reproducible. DO NOT EDIT.
#pragma once
#include "primitives.cuh"

namespace reproducible {

struct pair { float64 hi; float64 lo; };
__device__ const float64 expSeries[] = {0x1.5555555555555p-03, 0x1.5555555555555p-05, 0x1.1111111111111p-07, 0x1.6c16c16c16c17p-10, 0x1.a01a01a01a01ap-13, 0x1.a01a01a01a01ap-16, 0x1.71de3a556c734p-19, 0x1.27e4fb7789f5cp-22, 0x1.ae64567f544e4p-26, 0x1.1eed8eff8d898p-29, 0x1.6124613a86d09p-33, 0x1.93974a8c07c9dp-37};
__device__ const float64 erfSeries[] = {0x1.20dd750429b6dp+00, -0x1.812746b0379e7p-02, 0x1.ce2f21a042be2p-04, -0x1.b82ce31288b51p-06, 0x1.565bcd0e6a53fp-08, -0x1.c02db40040b86p-11, 0x1.f9a326f9b89b7p-14, -0x1.f4d25c3e0c2ebp-17, 0x1.b9e6c9dc651a3p-20, -0x1.5f742ec43e71ap-23, 0x1.fcc5720624c1cp-27, -0x1.51d7181c5d36dp-30, 0x1.9e6ad5e55a73p-34, -0x1.d8453cb0c46eap-38, 0x1.f683ae4a97007p-42, -0x1.f56f071a885cfp-46, 0x1.d70b3537f4765p-50, -0x1.a2007af3447f6p-54, 0x1.5f7919bc67b8cp-58, -0x1.18cc8a061c479p-62};
__device__ const float64 gaussian[] = {0x1.8ebef9eac820bp-01, 0x1.78b56362cef38p-02, 0x1.afb718e8457f7p-04, 0x1.2c155b8213cf4p-06, 0x1.fa0e9586aebc7p-10, 0x1.02cf22526545ap-13, 0x1.411fb0da07713p-18, 0x1.e355bbaee85cbp-24, 0x1.b93de1e27ca3bp-30, 0x1.e8a37a45fc32ep-37, 0x1.4835bd010a41bp-44, 0x1.0b6c3afdde064p-52};
__device__ const float64 logSeries[] = {0x1.999999999999ap-02, 0x1.2492492492492p-02, 0x1.c71c71c71c71cp-03, 0x1.745d1745d1746p-03, 0x1.3b13b13b13b14p-03, 0x1.1111111111111p-03, 0x1.e1e1e1e1e1e1ep-04, 0x1.af286bca1af28p-04, 0x1.8618618618618p-04, 0x1.642c8590b2164p-04, 0x1.47ae147ae147bp-04, 0x1.2f684bda12f68p-04};
struct logSplit { float64 k; pair s; };
struct angle { int64 quadrant; pair r; };
__device__ const uint64 twoOverPi[] = {0ull, 11743562013128004905ull, 18169587780923219392ull, 15808362127397457985ull, 18325537948574664033ull, 13196794004601950944ull, 452944820249399836ull, 18311050168422213438ull, 16754012890938950788ull, 16833452818741296705ull, 4148332274289687028ull, 11278244420634880059ull, 2303758334597371919ull, 17235013589178936607ull, 7869616827067468215ull, 5712322887342352941ull, 8441921394348257659ull, 4397547296490951402ull, 7780917995555872008ull, 6197850593633725355ull};
__device__ const float64 sinSeries[] = {-0x1.5555555555555p-03, 0x1.1111111111111p-07, -0x1.a01a01a01a01ap-13, 0x1.71de3a556c734p-19, -0x1.ae64567f544e4p-26, 0x1.6124613a86d09p-33, -0x1.ae7f3e733b81fp-41, 0x1.952c77030ad4ap-49};
__device__ const float64 cosSeries[] = {0x1.5555555555555p-05, -0x1.6c16c16c16c17p-10, 0x1.a01a01a01a01ap-16, -0x1.27e4fb7789f5cp-22, 0x1.1eed8eff8d898p-29, -0x1.93974a8c07c9dp-37, 0x1.ae7f3e733b81fp-45, -0x1.6827863b97d97p-53};
__device__ const float64 atanOfEighths[] = {0x0p+00, 0x1.fd5ba9aac2f6ep-04, 0x1.f5b75f92c80ddp-03, 0x1.6f61941e4def1p-02, 0x1.dac670561bb4fp-02, 0x1.1e00babdefeb4p-01, 0x1.4978fa3269ee1p-01, 0x1.700a7c5784634p-01, 0x1.921fb54442d18p-01};
__device__ const float64 atanSeries[] = {-0x1.5555555555555p-02, 0x1.999999999999ap-03, -0x1.2492492492492p-03, 0x1.c71c71c71c71cp-04, -0x1.745d1745d1746p-04, 0x1.3b13b13b13b14p-04, -0x1.1111111111111p-04, 0x1.e1e1e1e1e1e1ep-05};

__device__ inline pair sum(float64 a, float64 b);
__device__ inline pair orderedSum(float64 a, float64 b);
__device__ inline pair product(float64 a, float64 b);
__device__ inline pair plus(pair a, pair b);
__device__ inline pair times(pair a, pair b);
__device__ inline float64 nearest(float64 a, float64 b);
__device__ inline float64 powerOfTwo(int64 n);
__device__ inline pair expm1Reduced(pair x, float64 k);
__device__ inline float64 expOfPair(pair x);
__device__ inline float64 Exp(float64 x);
__device__ inline float64 Expm1(float64 x);
__device__ inline float64 Sinh(float64 x);
__device__ inline float64 Cosh(float64 x);
__device__ inline float64 Tanh(float64 x);
__device__ inline float64 Sech(float64 x);
__device__ inline float64 Sigmoid(float64 x);
__device__ inline float64 Erf(float64 x);
__device__ inline float64 Erfc(float64 x);
__device__ inline float64 gaussianTail(float64 a);
__device__ inline logSplit splitForLog(float64 x);
__device__ inline pair preciseLog(float64 x);
__device__ inline float64 logPlus(float64 x, float64 small);
__device__ inline float64 Log(float64 x);
__device__ inline float64 Log1p(float64 x);
__device__ inline float64 Softplus(float64 x);
__device__ inline float64 Asinh(float64 x);
__device__ inline float64 Acosh(float64 x);
__device__ inline float64 Atanh(float64 x);
__device__ inline float64 Pow(float64 x, float64 y);
__device__ inline float64 Cbrt(float64 x);
__device__ inline angle reduce(float64 x);
__device__ inline uint64 bitsOfTwoOverPi(uint64 first);
__device__ inline angle reduceLarge(float64 x);
__device__ inline float64 sine(float64 x, int64 quarters);
__device__ inline float64 Sin(float64 x);
__device__ inline float64 Cos(float64 x);
__device__ inline float64 Sinc(float64 x);
__device__ inline float64 atanOfRatio(float64 small, float64 large);
__device__ inline float64 Atan2(float64 y, float64 x);
__device__ inline float64 Asin(float64 x);
__device__ inline float64 Acos(float64 x);

__device__ inline pair sum(float64 a, float64 b) {
  auto s = (a + b);
  auto part = (s - a);
  return pair{s, ((a - (s - part)) + (b - part))};
}

__device__ inline pair orderedSum(float64 a, float64 b) {
  auto s = (a + b);
  return pair{s, (b - (s - a))};
}

__device__ inline pair product(float64 a, float64 b) {
  auto p = float64((a * b));
  return pair{p, math::FMA(a, b, (-p))};
}

__device__ inline pair plus(pair a, pair b) {
  auto s = sum(a.hi, b.hi);
  return orderedSum(s.hi, (s.lo + (a.lo + b.lo)));
}

__device__ inline pair times(pair a, pair b) {
  auto p = product(a.hi, b.hi);
  return pair{p.hi, math::FMA(a.hi, b.lo, math::FMA(a.lo, b.hi, p.lo))};
}

__device__ inline float64 nearest(float64 a, float64 b) {
  return (math::FMA(a, b, 0x1.8p+52) - 0x1.8p+52);
}

__device__ inline float64 powerOfTwo(int64 n) {
  return math::Float64frombits((uint64((n + 1023ll)) << 52ll));
}

__device__ inline pair expm1Reduced(pair x, float64 k) {
  auto r = math::FMA((-k), 0x1.62e42fefa39efp-01, x.hi);
  auto rest = math::FMA((-k), 0x1.abc9e3b39803fp-56, x.lo);
  auto square = product(r, r);
  auto head = orderedSum(r, float64((square.hi / 0x1p+01)));
  auto tail = math::FMA((square.hi * r), polynomial(r, expSeries), math::FMA(0x1p-01, square.lo, head.lo));
  return pair{head.hi, math::FMA(rest, (0x1p+00 + (head.hi + tail)), tail)};
}

__device__ inline float64 expOfPair(pair x) {
  if ((x.hi < -0x1.75p+09)) {
    return 0x0p+00;
  }
  if ((!(x.hi < 0x1.63p+09))) {
    return (x.hi + math::Inf(1ll));
  }
  auto k = nearest(x.hi, 0x1.71547652b82fep+00);
  auto less = expm1Reduced(x, k);
  auto head = orderedSum(0x1p+00, less.hi);
  auto half = (int64(k) >> 1ll);
  return float64((((head.hi + (head.lo + less.lo)) * powerOfTwo(half)) * powerOfTwo((int64(k) - half))));
}

__device__ inline float64 Exp(float64 x) {
  return expOfPair(pair{x, 0x0p+00});
}

__device__ inline float64 Expm1(float64 x) {
  if ((!(math::Abs(x) < 0x1.4p+05))) {
    return (Exp(x) - 0x1p+00);
  }
  auto k = nearest(x, 0x1.71547652b82fep+00);
  auto less = expm1Reduced(pair{x, 0x0p+00}, k);
  auto scale = powerOfTwo(int64(k));
  return plus(sum(scale, -0x1p+00), pair{float64((scale * less.hi)), float64((scale * less.lo))}).hi;
}

__device__ inline float64 Sinh(float64 x) {
  if ((!(math::Abs(x) < 0x1.4p+05))) {
    return math::Copysign(Cosh(x), x);
  }
  auto t = Expm1(math::Abs(x));
  return math::Copysign(((t + (t / (t + 0x1p+00))) / 0x1p+01), x);
}

__device__ inline float64 Cosh(float64 x) {
  if ((math::Abs(x) > 0x1.638p+09)) {
    return math::Inf(1ll);
  }
  auto half = expOfPair(plus(pair{math::Abs(x), 0x0p+00}, pair{-0x1.62e42fefa39efp-01, -0x1.abc9e3b39803fp-56}));
  return (half + (0x1p-02 / half));
}

__device__ inline float64 Tanh(float64 x) {
  if ((math::Abs(x) > 0x1.4p+04)) {
    return math::Copysign(0x1p+00, x);
  }
  auto t = Expm1((0x1p+01 * math::Abs(x)));
  return math::Copysign((t / (t + 0x1p+01)), x);
}

__device__ inline float64 Sech(float64 x) {
  if ((math::Abs(x) > 0x1.4p+05)) {
    return (0x1p+01 * Exp((-math::Abs(x))));
  }
  return (0x1p+00 / Cosh(x));
}

__device__ inline float64 Sigmoid(float64 x) {
  auto small = Exp((-math::Abs(x)));
  if ((x < 0x0p+00)) {
    return (small / (0x1p+00 + small));
  }
  return (0x1p+00 / (0x1p+00 + small));
}

__device__ inline float64 Erf(float64 x) {
  if ((!(math::Abs(x) >= 0x1p+00))) {
    return (x * polynomial(float64((x * x)), erfSeries));
  }
  return math::Copysign((0x1p+00 - gaussianTail(math::Abs(x))), x);
}

__device__ inline float64 Erfc(float64 x) {
  if ((x > 0x1.999999999999ap-02)) {
    return gaussianTail(x);
  }
  return (0x1p+00 - float64(Erf(x)));
}

__device__ inline float64 gaussianTail(float64 a) {
  if ((a > 0x1.cp+04)) {
    return 0x0p+00;
  }
  auto square = product(a, a);
  auto nodes = 0x0p+00;
  for (auto n = 12ll; (n > 0ll); n--) {
    nodes += (gaussian[(n - 1ll)] / math::FMA(float64((n * n)), 0x1p-02, square.hi));
  }
  auto factor = times(plus(product(nodes, a), pair{(0x1p-01 / a), 0x0p+00}), pair{0x1.45f306dc9c883p-02, -0x1.6b01ec5417056p-56});
  auto integral = float64(((factor.hi + factor.lo) * expOfPair(pair{(-square.hi), (-square.lo)})));
  if ((a > 0x1.921fb54442d18p+02)) {
    return integral;
  }
  return (integral - (0x1p+01 / Expm1((0x1.921fb54442d18p+03 * a))));
}

__device__ inline logSplit splitForLog(float64 x) {
  auto k = 0ll;
  if ((x < 0x1p-1022)) {
    x *= 0x1p+54;
    k = -54ll;
  }
  auto exponent = (int64((math::Float64bits(x) - 4604544271217802189ull)) >> 52ll);
  auto m = math::Float64frombits((math::Float64bits(x) - (uint64(exponent) << 52ll)));
  auto divisor = orderedSum(0x1p+00, m);
  auto inverse = (0x1p+00 / divisor.hi);
  auto s = float64(((m - 0x1p+00) * inverse));
  auto remainder = math::FMA((-s), divisor.lo, math::FMA((-s), divisor.hi, (m - 0x1p+00)));
  return logSplit{float64((k + exponent)), pair{s, float64((remainder * inverse))}};
}

__device__ inline pair preciseLog(float64 x) {
  auto split = splitForLog(x);
  auto square = times(split.s, split.s);
  auto factor = orderedSum(0x1.5555555555555p-01, float64((square.hi * polynomial(square.hi, logSeries))));
  auto rest = times(times(square, split.s), pair{factor.hi, (factor.lo + 0x1.5555555555555p-55)});
  auto series = plus(pair{(split.s.hi + split.s.hi), (split.s.lo + split.s.lo)}, rest);
  return plus(times(pair{split.k, 0x0p+00}, pair{0x1.62e42fefa39efp-01, 0x1.abc9e3b39803fp-56}), series);
}

__device__ inline float64 logPlus(float64 x, float64 small) {
  if ((x == 0x0p+00)) {
    return math::Inf(-1ll);
  }
  if ((!((x > 0x0p+00) && (x <= 0x1.fffffffffffffp+1023)))) {
    return math::Sqrt(x);
  }
  auto split = splitForLog(x);
  auto s = split.s.hi;
  auto square = (split.s.hi * split.s.hi);
  auto whole = times(pair{split.k, 0x0p+00}, pair{0x1.62e42fefa39efp-01, 0x1.abc9e3b39803fp-56});
  auto head = orderedSum(whole.hi, (s + s));
  auto tail = math::FMA((square * s), math::FMA(square, polynomial(square, logSeries), 0x1.5555555555555p-01), math::FMA(0x1p+01, split.s.lo, small));
  return (head.hi + ((head.lo + whole.lo) + tail));
}

__device__ inline float64 Log(float64 x) {
  return logPlus(x, 0x0p+00);
}

__device__ inline float64 Log1p(float64 x) {
  auto s = sum(0x1p+00, x);
  return logPlus(s.hi, (s.lo / s.hi));
}

__device__ inline float64 Softplus(float64 x) {
  if ((x > 0x0p+00)) {
    return (x + Log1p(Exp((-x))));
  }
  return Log1p(Exp(x));
}

__device__ inline float64 Asinh(float64 x) {
  auto a = math::Abs(x);
  auto square = float64((x * x));
  if ((a > 0x1p+28)) {
    return math::Copysign(logPlus(a, 0x1.62e42fefa39efp-01), x);
  }
  return math::Copysign(Log1p((a + (square / (0x1p+00 + math::Sqrt((0x1p+00 + square)))))), x);
}

__device__ inline float64 Acosh(float64 x) {
  if ((x < 0x1p+00)) {
    return math::NaN();
  }
  if ((x > 0x1p+28)) {
    return logPlus(x, 0x1.62e42fefa39efp-01);
  }
  return Log1p(((x - 0x1p+00) + math::Sqrt(math::FMA(x, x, -0x1p+00))));
}

__device__ inline float64 Atanh(float64 x) {
  auto a = math::Abs(x);
  if ((a >= 0x1p+00)) {
    return math::Copysign(Log((0x1p+00 - a)), x);
  }
  return math::Copysign((Log1p(((a + a) / (0x1p+00 - a))) / 0x1p+01), x);
}

__device__ inline float64 Pow(float64 x, float64 y) {
  if (((y == 0x0p+00) || (x == 0x1p+00))) {
    return 0x1p+00;
  }
  if ((math::IsNaN(x) || math::IsNaN(y))) {
    return (x + y);
  }
  auto base = math::Abs(x);
  auto whole = (math::Floor(y) == y);
  auto finite = ((base > 0x0p+00) && (base <= 0x1.fffffffffffffp+1023));
  if ((((x < 0x0p+00) && finite) && (!whole))) {
    return math::NaN();
  }
  auto size = 0x0p+00;
  if ((base == 0x1p+00)) {
    size = 0x1p+00;
  } else if ((finite && (math::Abs(y) < 0x1p+100))) {
    size = expOfPair(times(preciseLog(base), pair{y, 0x0p+00}));
  } else if (((base > 0x1p+00) == (y > 0x0p+00))) {
    size = math::Inf(1ll);
  }
  if ((whole && (math::Floor((y / 0x1p+01)) != (y / 0x1p+01)))) {
    return math::Copysign(size, x);
  }
  return size;
}

__device__ inline float64 Cbrt(float64 x) {
  if ((!((math::Abs(x) > 0x0p+00) && (math::Abs(x) <= 0x1.fffffffffffffp+1023)))) {
    return x;
  }
  return math::Copysign(expOfPair(times(preciseLog(math::Abs(x)), pair{0x1.5555555555555p-02, 0x1.5555555555555p-56})), x);
}

__device__ inline angle reduce(float64 x) {
  if ((!(math::Abs(x) < 0x1p+30))) {
    return reduceLarge(x);
  }
  auto k = nearest(x, 0x1.45f306dc9c883p-01);
  auto middle = product((-k), 0x1.1a62633145c07p-54);
  auto r = sum(math::FMA((-k), 0x1.921fb54442d18p+00, x), middle.hi);
  return angle{int64(k), pair{r.hi, math::FMA((-k), -0x1.f1976b7ed8fbcp-110, (r.lo + middle.lo))}};
}

__device__ inline uint64 bitsOfTwoOverPi(uint64 first) {
  return ((twoOverPi[(first / 64ull)] << (first % 64ull)) | ((twoOverPi[((first / 64ull) + 1ull)] >> 1ll) >> (63ull - (first % 64ull))));
}

__device__ inline angle reduceLarge(float64 x) {
  if ((!(math::Abs(x) <= 0x1.fffffffffffffp+1023))) {
    return angle{0ll, pair{math::NaN(), 0x0p+00}};
  }
  auto bits = math::Float64bits(math::Abs(x));
  auto mantissa = ((bits & 4503599627370495ull) | 4503599627370496ull);
  auto first = (((bits >> 52ll) - 1075ull) + 62ull);
  auto second = bitsOfTwoOverPi((first + 64ull));
  auto carried = mulHigh(mantissa, bitsOfTwoOverPi((first + 128ull)));
  auto middle = ((mantissa * second) + carried);
  auto high = ((mantissa * bitsOfTwoOverPi(first)) + mulHigh(mantissa, second));
  if ((middle < carried)) {
    high++;
  }
  auto upper = sum(float64((float64((int64((high << 2ll)) >> 34ll)) * 0x1p-30)), float64((float64(((high << 32ll) >> 32ll)) * 0x1p-62)));
  auto lower = sum(float64((float64((middle >> 32ll)) * 0x1p-94)), float64((float64(((middle << 32ll) >> 32ll)) * 0x1p-126)));
  auto quadrant = int64(((high + 2305843009213693952ull) >> 62ll));
  auto r = times(plus(upper, lower), pair{0x1.921fb54442d18p+00, 0x1.1a62633145c07p-54});
  if ((x < 0x0p+00)) {
    return angle{(-quadrant), pair{(-r.hi), (-r.lo)}};
  }
  return angle{quadrant, r};
}

__device__ inline float64 sine(float64 x, int64 quarters) {
  auto a = reduce(x);
  auto quadrant = (a.quadrant + quarters);
  auto r = a.r.hi;
  auto square = float64((a.r.hi * a.r.hi));
  auto value = 0x0p+00;
  if (((quadrant & 1ll) == 0ll)) {
    value = (r + math::FMA((square * r), polynomial(square, sinSeries), a.r.lo));
  } else {
    value = (0x1p+00 + math::FMA(square, math::FMA(square, polynomial(square, cosSeries), -0x1p-01), ((-r) * a.r.lo)));
  }
  if (((quadrant & 2ll) != 0ll)) {
    return (-value);
  }
  return value;
}

__device__ inline float64 Sin(float64 x) {
  return sine(x, 0ll);
}

__device__ inline float64 Cos(float64 x) {
  return sine(x, 1ll);
}

__device__ inline float64 Sinc(float64 x) {
  if ((x == 0x0p+00)) {
    return 0x1p+00;
  }
  return (Sin(x) / x);
}

__device__ inline float64 atanOfRatio(float64 small, float64 large) {
  auto t = 0x1p+00;
  if ((small < large)) {
    t = (small / large);
  }
  auto eighths = math::Floor((0x1p+03 * t));
  auto u = (math::FMA(eighths, -0x1p-03, t) / math::FMA((eighths / 0x1p+03), t, 0x1p+00));
  return (atanOfEighths[int64(eighths)] + math::FMA(((u * u) * u), polynomial((u * u), atanSeries), u));
}

__device__ inline float64 Atan2(float64 y, float64 x) {
  if ((math::IsNaN(x) || math::IsNaN(y))) {
    return (x + y);
  }
  auto a = 0x0p+00;
  if ((math::Abs(y) > math::Abs(x))) {
    a = (0x1.921fb54442d18p+00 - (math::Copysign(atanOfRatio(math::Abs(x), math::Abs(y)), x) - 0x1.1a62633145c07p-54));
  } else if ((x < 0x0p+00)) {
    a = (0x1.921fb54442d18p+01 - (atanOfRatio(math::Abs(y), (-x)) - 0x1.1a62633145c07p-53));
  } else if ((x > 0x0p+00)) {
    a = atanOfRatio(math::Abs(y), x);
  }
  if ((y < 0x0p+00)) {
    return (-a);
  }
  return a;
}

__device__ inline float64 Asin(float64 x) {
  return Atan2(x, math::Sqrt(math::FMA((-x), x, 0x1p+00)));
}

__device__ inline float64 Acos(float64 x) {
  return Atan2(math::Sqrt(math::FMA((-x), x, 0x1p+00)), x);
}

} // namespace reproducible
