package codec

import (
	"bytes"
	"reflect"
	"testing"
)

type sample struct {
	Number int
	Small  uint8
	Flag   bool
	Text   string
	Bytes  []byte
	List   []sample
	Table  map[string]int64
	Next   *sample
}

var example = sample{
	Number: -300, Small: 200, Flag: true, Text: "not \xff UTF-8", Bytes: []byte{0, 1},
	List: []sample{{}, {Text: "x"}}, Table: map[string]int64{"a": 1 << 62, "": -1}, Next: &sample{},
}

func TestAValueSurvives(t *testing.T) {
	stream := bytes.NewReader(append(Frame(example), "rest"...))
	if got, err := Read[sample](stream, 1000); err != nil || !reflect.DeepEqual(got, example) || stream.Len() != len("rest") {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Read[sample](bytes.NewReader(Frame(example)), 10); err == nil {
		t.Error("the limit did not hold")
	}
}

func FuzzWhatIsReadCanBeSentAgain(f *testing.F) {
	f.Add(Frame(example))
	f.Add(Frame([]uint64{1 << 60}))
	f.Fuzz(func(t *testing.T, frame []byte) {
		first, err := Read[sample](bytes.NewReader(frame), 1<<12)
		if err != nil {
			return
		}
		if second, err := Read[sample](bytes.NewReader(Frame(first)), 1<<20); err != nil || !reflect.DeepEqual(first, second) {
			t.Errorf("%+v became %+v: %v", first, second, err)
		}
	})
}
