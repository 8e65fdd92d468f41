package onnx

import "github.com/evalgpu/evalgpu/internal/rewrite"

// An operator takes required operands and then optional ones, of which the first
// few, the variable ones, may depend on the input.
type operator struct {
	apply                        operation
	required, optional, variable int
}

type operation func(r *run, n node, operands []rewrite.Tensor) (rewrite.Tensor, error)

// all is the variable operands of an operator that takes any number.
const all = -1

var operators = map[string]operator{
	"Gemm":   {gemm, 2, 1, 3},
	"MatMul": {matMul, 2, 0, 2},
	"Conv":   {conv, 2, 1, 1},

	"Relu":        {unary((*rewrite.Builder).ReLU), 1, 0, 1},
	"LeakyRelu":   {leakyRelu, 1, 0, 1},
	"PRelu":       {pRelu, 2, 0, 2},
	"Abs":         {unary(abs), 1, 0, 1},
	"Clip":        {clip, 1, 2, 3},
	"HardSigmoid": {hardSigmoid, 1, 0, 1},
	"Max":         {variadic((*rewrite.Builder).Max), 1, 0, all},
	"Min":         {variadic((*rewrite.Builder).Min), 1, 0, all},

	"Add":                {arithmetic((*rewrite.Builder).Add), 2, 0, 2},
	"Sub":                {arithmetic((*rewrite.Builder).Sub), 2, 0, 2},
	"Mul":                {arithmetic((*rewrite.Builder).Mul), 2, 0, 2},
	"Div":                {arithmetic((*rewrite.Builder).Div), 2, 0, 2},
	"Neg":                {negate, 1, 0, 1},
	"Sum":                {variadic((*rewrite.Builder).Sum), 1, 0, all},
	"Mean":               {variadic((*rewrite.Builder).Mean), 1, 0, all},
	"BatchNormalization": {batchNormalization, 5, 0, 1},
	"ai.onnx.ml.Scaler":  {scaler, 1, 0, 1},
	"Cast":               {cast, 1, 0, 1},
	"CastLike":           {castLike, 2, 0, 2},

	"ReduceSum":  {reduction((*rewrite.Builder).Sum), 1, 1, 1},
	"ReduceMean": {reduction((*rewrite.Builder).Mean), 1, 1, 1},
	"ReduceMax":  {reduction((*rewrite.Builder).Max), 1, 1, 1},
	"ReduceMin":  {reduction((*rewrite.Builder).Min), 1, 1, 1},
	"ReduceL1":   {reduceL1, 1, 1, 1},

	"Identity":  {unchanged, 1, 0, 1},
	"Dropout":   {dropout, 1, 2, 1},
	"Flatten":   {flatten, 1, 0, 1},
	"Reshape":   {reshape, 1, 1, 1},
	"Squeeze":   {squeeze, 1, 1, 1},
	"Unsqueeze": {unsqueeze, 1, 1, 1},
	"Transpose": {transpose, 1, 0, 1},
	"Expand":    {expand, 2, 0, 1},
	"Gather":    {gather, 2, 0, 1},
	"Slice":     {slice, 1, 4, 1},
	"Concat":    {concat, 1, 0, all},
	"Split":     {nil, 1, 1, 1}, // the one with several outputs

	// These give constants. The last two are for weight norm.
	"Constant":        {constantNode, 0, 0, 0},
	"ConstantOfShape": {constantOfShape, 1, 0, 0},
	"Shape":           {shapeOf, 1, 0, 1},
	"Sqrt":            {unary((*rewrite.Builder).Sqrt), 1, 0, 1},
	"ReduceL2":        {reduceL2, 1, 1, 1},
}
