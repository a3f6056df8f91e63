package policy

import "slices"

// A kind says what a tool does, and so what its patterns mean.
type kind uint8

const (
	unknownTool kind = iota
	runsShell
	spawns
	readsTask
	endsTask
	feedsTask
	readsFiles  // their content
	listsFiles  // their names
	writesFiles // or folders
	loadsSkill
	publishes
)

var knownTools = [...]struct {
	name string
	kind kind
}{
	{"run_shell", runsShell},
	{"task_output", readsTask}, {"task_list", readsTask}, {"task_input", feedsTask}, {"task_kill", endsTask},
	{"read_file", readsFiles}, {"grep", readsFiles}, {"search", readsFiles},
	{"list_files", listsFiles}, {"stat", listsFiles},
	{"write_file", writesFiles}, {"edit_file", writesFiles}, {"ast_edit", writesFiles},
	{"mkdir", writesFiles}, {"delete", writesFiles},
	{"skill", loadsSkill},
	{"spawn_subagent", spawns},
	{"pr_context", publishes}, {"progress", publishes}, {"review", publishes}, {"resolve_thread", publishes},
}

func kindOf(tool string) kind {
	for _, known := range knownTools {
		if known.name == tool {
			return known.kind
		}
	}
	return unknownTool
}

func (k kind) is(kinds ...kind) bool { return slices.Contains(kinds, k) }

func (k kind) takesPaths() bool { return k.is(readsFiles, listsFiles, writesFiles) }

// Mutates reports whether plan and strict deny a tool that no rule names.
func Mutates(tool string) bool {
	return kindOf(tool).is(unknownTool, runsShell, spawns, endsTask, feedsTask, writesFiles)
}

// Publishes reports whether a tool is one of GitHub's, which the publish setting alone governs.
func Publishes(tool string) bool { return kindOf(tool) == publishes }

// ruledTools lists the names that a rule can hold.
func ruledTools() (names []string) {
	for _, known := range knownTools {
		if known.kind != publishes {
			names = append(names, known.name)
		}
	}
	return names
}
