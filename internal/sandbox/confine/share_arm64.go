package confine

// Here a command starts as a plain fork, which is slower by a copy of the page tables.
const canShareMemory = false

func cloneOnStack(_, _, _, _ uintptr, _ *program) int { panic("unreachable") }
