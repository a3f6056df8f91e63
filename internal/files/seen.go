package files

import (
	"crypto/sha256"
	"errors"
	"sync"

	"github.com/org/infraweaver/internal/files/disk"
)

// maxSeen bounds a session's record. Beyond it, a file has to be read again.
const maxSeen = 100_000

// Seen is the version of each file that one session last read or wrote. Its
// zero value is ready, and it is safe for concurrent use.
type Seen struct {
	mu       sync.Mutex
	versions map[digest]digest // by path
}

// A digest has a fixed size, whatever a worker has sent.
type digest [sha256.Size]byte

func digestOf[T ~string](text T) digest { return sha256.Sum256([]byte(text)) }

var (
	errNotRead = errors.New("has not been read in this session; read it with read_file before changing it")
	errStale   = errors.New("has changed since it was last read in this session; read it again before changing it")
)

// check says why a file that is now at version may not be changed.
func (s *Seen) check(path string, version disk.Version) error {
	switch s.last(path) {
	case digestOf(version):
		return nil
	case digest{}:
		return errNotRead
	}
	return errStale
}

func (s *Seen) last(path string) digest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.versions[digestOf(path)]
}

// watch returns how to record a read that starts now. If the session writes the
// file meanwhile, the read may be of the older version, and is not recorded.
func (s *Seen) watch(path string) func(disk.Version) {
	before := s.last(path)
	return func(version disk.Version) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.versions[digestOf(path)] == before {
			s.put(path, version)
		}
	}
}

func (s *Seen) wrote(path string, version disk.Version) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(path, version)
}

func (s *Seen) put(path string, version disk.Version) {
	if s.versions == nil || len(s.versions) >= maxSeen {
		s.versions = map[digest]digest{}
	}
	s.versions[digestOf(path)] = digestOf(version)
}
