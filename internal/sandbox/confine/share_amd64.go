package confine

const canShareMemory = true

// cloneOnStack makes a clone call, and has the child call runChild. It returns
// the pid, or a negative errno.
func cloneOnStack(number, a, b, c uintptr, p *program) int
