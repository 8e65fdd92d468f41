package kernels

// A Tape runs a network on a tile of points. Each value has a slot in the tile's
// memory, with a lane for each point. The machine has one accumulator, as wide as a slot.
//
// Slots are named by byte offsets. A number takes a 64-bit word, of which a
// float32 uses the low half.
type Tape struct {
	Code []Instruction
	// Table holds the lists' slots and the weights that are looked up by column.
	Table []uint64
}

// An Instruction is 16 bytes.
type Instruction struct {
	Value uint64
	Slot  uint32
	// Code is an Op plus an index into the Table, shifted left by OpBits.
	Code uint32
}

// An Op is the kind of an instruction. tape.cu repeats these.
type Op = uint32

const (
	// OpTerm adds Value·slot to the accumulator.
	OpTerm Op = iota
	// OpHinge adds Value·relu(a·slot + b). The next 16 bytes hold a and b.
	OpHinge
	// OpListed adds Table[at+j]·(column j), for each column that the scan in
	// Slot found to be nonzero. Value is the index of the list in the Table.
	OpListed

	// Each of the remaining ops ends by setting the accumulator to Value, the next row's bias.

	// OpReLU stores relu(accumulator) in the slot.
	OpReLU
	// OpStore stores the accumulator in the slot.
	OpStore
	// OpScan notes in Slot which columns of a list are nonzero. The list is at
	// Table[at]: its length, then each column's slot.
	OpScan
	// OpPanel computes PanelRows neurons that read only the list scanned in Slot.
	// Table[at] has the list's index, the rows' slots, their biases, and their
	// weights, column by column.
	OpPanel
	// OpSync waits for the other teams that work on the tile. A CPU has one team.
	OpSync
	// OpEnd stops.
	OpEnd
)

const (
	// OpBits is the number of bits that an Op takes in Instruction.Code.
	OpBits = 4
	// PanelRows is as many rows as have their sums fit in AVX2's registers.
	PanelRows = 6
	// PanelHeader is the number of a panel's words before its weights.
	PanelHeader = 1 + 2*PanelRows
	// MaxListLength lets a GPU hold two columns in 32 bits.
	MaxListLength = 1<<16 - 1
)

// Op returns the instruction's kind.
func (i Instruction) Op() Op { return i.Code & (1<<OpBits - 1) }

// At returns the instruction's index into the Table.
func (i Instruction) At() int { return int(i.Code >> OpBits) }
