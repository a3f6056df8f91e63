package layout

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/org/infraweaver/internal/paths"
	"github.com/org/infraweaver/internal/sandbox/plan"
	"github.com/org/infraweaver/internal/toolchain"
)

// addTools shows the tool cache, the known toolchains with their caches, and each PATH folder.
func (b *builder) addTools() {
	if r, ok := b.resolveTool(b.Outer.Get("RUNNER_TOOL_CACHE")); ok && !b.isPrivate(r.Path) {
		b.showSystem(r, b.remapFor(r))
	}
	for _, folder := range toolchain.Folders(b.Outer.Get("HOME"), b.Outer.Get) {
		if r, ok := b.resolveTool(folder.Path); ok && !b.isPrivate(r.Path) {
			b.addToolchain(folder, r)
		}
	}
	for _, dir := range b.Path {
		b.PathFront = append(b.PathFront, b.Workspace.Abs(dir))
	}
	for _, dir := range slices.Concat(b.PathFront, filepath.SplitList(b.Outer.Get("PATH"))) {
		b.addPathFolder(dir)
	}
}

func (b *builder) resolveTool(dir string) (paths.Resolved, bool) {
	if !filepath.IsAbs(dir) {
		return paths.Resolved{}, false
	}
	r, err := b.Workspace.Resolve(dir)
	return r, err == nil && r.IsDir() && r.Path != "/" && !paths.WithinAny(r.Path, b.runner.sealed) && !paths.WithinAny(r.Path, ownPlaces)
}

// isPrivate reports whether dir is, or holds, a place whose files are not shown wholesale.
func (b *builder) isPrivate(dir string) bool {
	return b.tree[dir].Kind == plan.Disk || slices.ContainsFunc(b.runner.shells, func(shell string) bool { return paths.Within(shell, dir) })
}

func (b *builder) addToolchain(folder toolchain.Folder, r paths.Resolved) {
	if !folder.CopyOnWrite || b.tree.changeable(r.Path) || r.Path == b.Workspace.Path {
		b.showSystem(r, b.remapFor(r))
		return
	}
	m := plan.Mount{Kind: plan.Overlay, Target: r.Path, Source: r.Path}
	if b.remapFor(r) != plan.RemapNever {
		m.Remap = plan.RemapAlways // a cache that cannot be written is worse than none
	}
	if !folder.Cache {
		m.Fallback = plan.ShowReadOnly
	}
	if home, err := paths.Resolve(b.home); paths.Within(r.Path, b.home) && err == nil && b.remapFor(home) == b.remapFor(r) {
		m.Base = b.home
	}
	b.tree.add(m)
	b.tree.link(r.Links)
}

func (b *builder) addPathFolder(dir string) {
	r, ok := b.resolveTool(dir)
	if !ok {
		return
	}
	if holder := b.tree.holder(r.Path); holder.Kind == plan.Overlay && holder.Fallback == plan.LeaveOut {
		holder.Fallback = plan.ShowReadOnly
		b.tree.add(holder)
	}
	if !b.isPrivate(r.Path) {
		b.showSystem(r, b.remapFor(r))
		return
	}
	// Steps do put RUNNER_TEMP itself on PATH. Only the programs in it are tools.
	entries, _ := os.ReadDir(r.Path) // what we cannot list, we cannot show
	for _, entry := range entries {
		program, err := b.Workspace.Resolve(filepath.Join(dir, entry.Name()))
		if err == nil && program.Info != nil && program.Info.Mode().IsRegular() && program.Info.Mode()&0o100 != 0 && !b.runner.refusesReading(program.Path) {
			b.showSystem(program, b.remapFor(program))
		}
	}
}
