package output

import "errors"

// ErrFull is a Capped's answer to a write that would pass its limit, and to all after it.
var ErrFull = errors.New("too large")

// A Capped keeps the whole of a stream, if that has at most Limit bytes.
type Capped struct {
	Limit int
	Data  []byte
	Full  bool // a write was refused, so Data is incomplete
}

func (c *Capped) Write(p []byte) (int, error) {
	if c.Full = c.Full || len(c.Data)+len(p) > c.Limit; c.Full {
		return 0, ErrFull
	}
	c.Data = append(c.Data, p...)
	return len(p), nil
}
