// An interpreter for formula.Code, with the bits of its Reproducible form.
#pragma once
#include "reproducible.gen.cuh"

// In the order of formula.Op; a test compares the names.
enum FormulaOp {
  F_CONST, F_ADD, F_SUB, F_MUL, F_DIV, F_MIN, F_MAX, F_POW, F_ATAN2, F_LESS, F_LESSEQUAL, F_EQUAL, F_SELECT,
  F_NEG, F_ABS, F_FLOOR, F_SQRT, F_CBRT, F_EXP, F_EXPM1, F_LOG, F_LOG1P, F_SIN, F_COS, F_SINC, F_ASIN, F_ACOS,
  F_SINH, F_COSH, F_TANH, F_ERF, F_ERFC, F_SECH, F_ASINH, F_ACOSH, F_ATANH, F_SIGMOID, F_SOFTPLUS,
};

struct Step {
  int op, dst, a, b, c;
  double value;
};

// One thread's registers. They lie in global memory, since a formula may need any number.
struct Registers {
  double *first;
  i64 stride;
  __device__ double &operator[](int r) const { return first[r * stride]; }
};

__device__ inline double unless_nan(double a, double b, double result) { return a != a || b != b ? a + b : result; }

__device__ inline double operate(const Step &s, Registers r) {
  using namespace reproducible;
  if (s.op == F_CONST) return s.value;
  const double a = r[s.a], b = s.op <= F_SELECT ? r[s.b] : 0;
  switch (s.op) {
  case F_ADD: return a + b;
  case F_SUB: return a - b;
  case F_MUL: return a * b;
  case F_DIV: return a / b;
  case F_MIN: return unless_nan(a, b, fmin(a, b));
  case F_MAX: return unless_nan(a, b, fmax(a, b));
  case F_POW: return Pow(a, b);
  case F_ATAN2: return Atan2(a, b);
  case F_LESS: return unless_nan(a, b, a < b);
  case F_LESSEQUAL: return unless_nan(a, b, a <= b);
  case F_EQUAL: return unless_nan(a, b, a == b);
  case F_SELECT: return a != a ? a : a != 0 ? b : r[s.c];
  case F_NEG: return -a;
  case F_ABS: return fabs(a);
  case F_FLOOR: return floor(a);
  case F_SQRT: return sqrt(a);
  case F_CBRT: return Cbrt(a);
  case F_EXP: return Exp(a);
  case F_EXPM1: return Expm1(a);
  case F_LOG: return Log(a);
  case F_LOG1P: return Log1p(a);
  case F_SIN: return Sin(a);
  case F_COS: return Cos(a);
  case F_SINC: return Sinc(a);
  case F_ASIN: return Asin(a);
  case F_ACOS: return Acos(a);
  case F_SINH: return Sinh(a);
  case F_COSH: return Cosh(a);
  case F_TANH: return Tanh(a);
  case F_ERF: return Erf(a);
  case F_ERFC: return Erfc(a);
  case F_SECH: return Sech(a);
  case F_ASINH: return Asinh(a);
  case F_ACOSH: return Acosh(a);
  case F_ATANH: return Atanh(a);
  case F_SIGMOID: return Sigmoid(a);
  case F_SOFTPLUS: return Softplus(a);
  }
  return NAN;
}

__device__ inline void interpret(const Step *steps, int count, Registers r) {
  for (const Step *s = steps; s < steps + count; s++) r[s->dst] = operate(*s, r);
}
