package layout

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/sandbox/plan"
)

// A tree is the mounts so far, by target. A later one replaces an earlier.
type tree map[string]plan.Mount

func (t tree) add(m plan.Mount) { t[m.Target] = m }

// holder returns the innermost mount that path is or lies in. Its Kind is zero
// for the sandbox's root.
func (t tree) holder(path string) plan.Mount {
	for ; path != "/"; path = filepath.Dir(path) {
		if m, ok := t[path]; ok && m.Kind != plan.Pin && m.Kind != plan.Folder {
			return m
		}
	}
	return plan.Mount{Target: "/"}
}

func fromHost(m plan.Mount) bool { return m.Kind == plan.Bind || m.Kind == plan.Overlay }

// shows reports whether the host's file at path can be seen inside.
func (t tree) shows(path string) bool { return fromHost(t.holder(path)) }

// lasts reports whether a write to path reaches the host.
func (t tree) lasts(path string) bool {
	m := t.holder(path)
	return m.Kind == plan.Bind && m.Writable
}

// changeable reports whether the host's file at path can be changed, if only inside.
func (t tree) changeable(path string) bool {
	return t.lasts(path) || t.holder(path).Kind == plan.Overlay
}

// link makes a path work inside as it does outside, if it goes through symbolic links.
func (t tree) link(links []paths.Link) {
	for _, l := range links {
		if _, taken := t[l.Path]; !taken && !t.shows(l.Path) && !paths.WithinAny(l.Path, ownPlaces) {
			t.add(plan.Mount{Kind: plan.Symlink, Target: l.Path, Source: l.Target})
		}
	}
}

// pinLinks keeps the links that the command could replace.
func (t tree) pinLinks(links []paths.Link) {
	for _, l := range links {
		if _, taken := t[l.Path]; !taken && t.changeable(l.Path) {
			t.add(plan.Mount{Kind: plan.Pin, Target: l.Path})
		}
	}
}

// pinAbove keeps the folders between target and the mount that it lies in.
// Renaming one would take the mount along, and free its place.
func (t tree) pinAbove(target string) {
	outer := t.holder(filepath.Dir(target))
	if outer.Kind != plan.Disk && !t.changeable(outer.Target) {
		return
	}
	for dir := filepath.Dir(target); dir != outer.Target; dir = filepath.Dir(dir) {
		t.add(plan.Mount{Kind: plan.Pin, Target: dir})
	}
}

// mounts returns the finished list, parents first.
func (t tree) mounts(workspace string) []plan.Mount {
	for _, target := range slices.Collect(maps.Keys(t)) {
		switch parent := filepath.Dir(target); {
		case t[target].Kind == plan.Symlink && t.shows(parent):
			delete(t, target) // a folder that was added later has it
		case t.changeable(parent), paths.Within(workspace, target):
			t.pinAbove(target)
		}
	}
	list := make([]plan.Mount, 0, len(t))
	for _, target := range slices.Sorted(maps.Keys(t)) {
		list = append(list, t[target])
	}
	return list
}
