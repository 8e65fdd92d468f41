package program

import "slices"

// narrow tries to keep within so many slots. Where the stages hold more values
// than that, it runs their independent parts one after another, not side by side.
func (p *Program) narrow(stages [][]task, slots int) [][]task {
	held, dying := make([]int, len(stages)), p.lastReads(stages)
	count := p.Inputs
	for s, stage := range stages {
		for _, t := range stage {
			count += len(t.writes)
		}
		held[s], count = count, count-len(dying[s])
	}
	var narrowed [][]task
	for s := 0; s < len(stages); {
		end := s
		for end < len(stages) && held[end] > slots {
			end++
		}
		if end == s {
			narrowed, s = append(narrowed, stages[s]), s+1
			continue
		}
		turns := (slices.Max(held[s:end]) + slots - 1) / slots
		narrowed, s = append(narrowed, inTurns(stages[s:end], turns)...), end
	}
	return narrowed
}

// inTurns shares the independent parts of some stages among about so many turns of like size.
func inTurns(stages [][]task, turns int) [][]task {
	type staged struct {
		task
		stage int
	}
	var tasks []staged
	for s, stage := range stages {
		for _, t := range stage {
			tasks = append(tasks, staged{t, s})
		}
	}
	parts, writer := newPartition(len(tasks)), map[int32]int{}
	for i, t := range tasks {
		for _, value := range t.reads {
			if j, ok := writer[value]; ok {
				parts.join(i, j)
			}
		}
		for _, value := range t.writes {
			writer[value] = i
		}
	}
	var result [][]task
	done, current := 0, -1
	for _, part := range classes(parts, tasks) {
		if turn := (done + len(part)/2) * turns / len(tasks); turn != current {
			current, result = turn, append(result, make([][]task, len(stages))...)
		}
		latest := result[len(result)-len(stages):]
		for _, t := range part {
			latest[t.stage] = append(latest[t.stage], t.task)
		}
		done += len(part)
	}
	return slices.DeleteFunc(result, func(stage []task) bool { return len(stage) == 0 })
}
