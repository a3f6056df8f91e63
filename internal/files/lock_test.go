package files

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestALockIsWaitedForThirtySeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := &New(Options{}).locks
		release, err := l.take(t.Context(), "/a")
		if err != nil {
			t.Fatal(err)
		}
		start := time.Now()
		releaseOther, err := l.take(t.Context(), "/b")
		if err != nil {
			t.Fatalf("another file: %v", err)
		}
		if _, err := l.take(t.Context(), "/a"); err == nil || !strings.Contains(err.Error(), "30s") || time.Since(start) != 30*time.Second {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
		release()
		releaseOther()
		if len(l.inUse) > 0 {
			t.Errorf("%d locks are left", len(l.inUse))
		}
	})
}

func TestASlowReadDoesNotUndoTheRecordOfAWrite(t *testing.T) {
	var seen Seen
	record := seen.watch("/a")
	seen.wrote("/a", "new")
	record("old")
	if err := seen.check("/a", "new"); err != nil {
		t.Error(err)
	}
}
