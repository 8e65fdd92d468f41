package onnx

import (
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// Fields that are newer than the protobuf package's schema.
const functionDefaults, functionOverload, nodeOverload, nodeMetadata = 11, 13, 8, 9

// newerFields returns the bytes of each field with this number, which the schema does not know.
func newerFields(m proto.Message, field protowire.Number) (values [][]byte) {
	for rest := m.ProtoReflect().GetUnknown(); len(rest) > 0; {
		number, kind, length := protowire.ConsumeField(rest) // valid, since it was unmarshalled
		if number == field && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(rest)
			value, _ := protowire.ConsumeBytes(rest[tag:])
			values = append(values, value)
		}
		rest = rest[length:]
	}
	return values
}

func newerText(m proto.Message, field protowire.Number) string {
	return string(slices.Concat(newerFields(m, field)...))
}

func newerMessages[T any, P interface {
	*T
	proto.Message
}](m proto.Message, field protowire.Number) (messages []P) {
	for _, data := range newerFields(m, field) {
		if message := P(new(T)); proto.Unmarshal(data, message) == nil {
			messages = append(messages, message)
		}
	}
	return messages
}
