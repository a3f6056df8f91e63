package inside

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// An entry is the fixed part of one file's record in git's index.
type entry struct {
	stat  []byte
	flags []byte // two bytes, or four
}

// Offsets in entry.stat.
const ctimeAt, mtimeAt, modeAt, uidAt, gidAt, statSize = 0, 8, 24, 28, 32, 40

// adopt fits an entry to the inside, where root's files appear as ours. git
// would otherwise take every file for changed, and read it.
func adopt(uid, gid int) func(entry) bool {
	const assumeUnchanged, skipWorktree, folder = 0x80, 0x40, 0o40000
	return func(e entry) bool {
		if binary.BigEndian.Uint32(e.stat[uidAt:]) == 0 {
			binary.BigEndian.PutUint32(e.stat[uidAt:], uint32(uid))
			if binary.BigEndian.Uint32(e.stat[gidAt:]) == 0 {
				binary.BigEndian.PutUint32(e.stat[gidAt:], uint32(gid))
			}
		}
		e.flags[0] &^= assumeUnchanged
		if len(e.flags) > 2 && binary.BigEndian.Uint32(e.stat[modeAt:]) != folder {
			e.flags[2] &^= skipWorktree
		}
		return true
	}
}

// distrustSince has git read the files that last changed in the second of the
// beginning. It compares whole seconds, so it could miss another change to them.
func distrustSince(began time.Time) func(entry) bool {
	return func(e entry) bool {
		if int64(binary.BigEndian.Uint32(e.stat[ctimeAt:])) < began.Unix() {
			return false
		}
		clear(e.stat[mtimeAt : mtimeAt+8])
		return true
	}
}

// eachIndex copies the index from a git folder into ours, with each entry
// edited. The copy keeps its time, by which git knows which entries to doubt.
func (t *tree) eachIndex(from string, edit func(entry) (changed bool)) error {
	files, err := os.ReadDir(from)
	for _, file := range files {
		if name := file.Name(); err == nil && (name == "index" || strings.HasPrefix(name, "sharedindex.")) {
			err = t.editIndex(filepath.Join(from, name), filepath.Join(t.GitDir, name), edit)
		}
	}
	return err
}

func (t *tree) editIndex(from, to string, edit func(entry) bool) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	idSize, changed := 20, from != to
	if t.SHA256 {
		idSize = 32
	}
	// git does not check the final hash, except in fsck.
	if err := walkIndex(data, idSize, func(e entry) { changed = edit(e) || changed }); err != nil || !changed {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime()))
}

var errIndex = errors.New("git's index is damaged, or of an unknown version")

func walkIndex(data []byte, idSize int, visit func(entry)) error {
	const headerSize, extended = 12, 0x40
	if len(data) < headerSize || string(data[:7]) != "DIRC\x00\x00\x00" || data[7] < 2 || data[7] > 4 {
		return errIndex
	}
	compressed, rest := data[7] == 4, data[headerSize:]
	for range binary.BigEndian.Uint32(data[8:]) {
		flagsAt := statSize + idSize
		nameAt := flagsAt + 2
		if len(rest) > nameAt && rest[flagsAt]&extended != 0 {
			nameAt += 2
		}
		if len(rest) <= nameAt {
			return errIndex
		}
		visit(entry{rest[:statSize], rest[flagsAt:nameAt]})
		for more := compressed; more && nameAt < len(rest); nameAt++ { // how much of the last name to drop
			more = rest[nameAt]&0x80 != 0
		}
		length := bytes.IndexByte(rest[nameAt:], 0)
		size := nameAt + length + 1
		if !compressed {
			size = (size + 7) &^ 7
		}
		if length < 0 || size > len(rest) {
			return errIndex
		}
		rest = rest[size:]
	}
	return nil
}
