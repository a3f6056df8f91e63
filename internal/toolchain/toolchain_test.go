package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFolders(t *testing.T) {
	tests := []struct {
		name  string
		files []string
		vars  map[string]string
		want  []string // path and copy-on-write, then the credentials
	}{
		{name: "nothing installed"},
		{
			name:  "caches without their neighbours",
			files: []string{"home/.cargo/registry/x", "home/.cargo/credentials.toml", "home/.m2/repository/x", "home/.m2/settings.xml", "home/go/pkg/mod/x", "home/go/src/private/x"},
			want:  []string{"/home/.cargo/registry true", "/home/.m2/repository true", "/home/go/pkg true", "hide /home/.cargo/credentials.toml", "hide /home/.m2/settings.xml"},
		},
		{
			name:  "moved by variables",
			files: []string{"jdk/x", "mods/x", "cargo/credentials.toml", "home/.cargo/bin/x"},
			vars:  map[string]string{"JAVA_HOME": "/jdk", "GOMODCACHE": "/mods/", "CARGO_HOME": "/cargo", "GOCACHE": "/missing"},
			want:  []string{"/cargo true", "/jdk false", "/mods true", "hide /cargo/credentials.toml"},
		},
		{
			name:  "never home or above",
			files: []string{"home/pkg/x"},
			vars:  map[string]string{"GOPATH": "/home", "JAVA_HOME": "/home", "GOCACHE": "/"},
			want:  []string{"/home/pkg true"},
		},
		{
			name:  "nested",
			files: []string{"home/go/pkg/mod/x", "jdk/cache/x", "home/.nvm/versions/node/v1/etc/npmrc"},
			vars:  map[string]string{"GOMODCACHE": "/home/go/pkg/mod", "JAVA_HOME": "/jdk", "GOCACHE": "/jdk/cache"},
			want:  []string{"/home/.nvm true", "/home/go/pkg true", "/jdk false", "/jdk/cache true", "hide /home/.nvm/versions/node/v1/etc/npmrc"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			root := t.TempDir()
			for _, file := range tt.files {
				path := filepath.Join(root, file)
				if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, nil, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			getenv := func(name string) string {
				if value, ok := tt.vars[name]; ok {
					return root + value
				}
				return ""
			}
			var got []string
			for _, f := range Folders(root+"/home", getenv) {
				if f.Path != "/usr/local/go" {
					got = append(got, strings.ReplaceAll(fmt.Sprint(f.Path, " ", f.CopyOnWrite), root, ""))
				}
			}
			for _, file := range Credentials(root+"/home", getenv) {
				got = append(got, "hide "+strings.TrimPrefix(file, root))
			}
			if !slices.Equal(got, tt.want) {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestPasses(t *testing.T) {
	for name, want := range map[string]bool{
		"GOFLAGS": true, "JAVA_HOME": true, "JAVA_HOME_21_X64": true, "CARGO_HOME": true,
		"": false, "NODE_AUTH_TOKEN": false, "CARGO_REGISTRY_TOKEN": false, "GOAUTH": false,
	} {
		if Passes(name) != want {
			t.Errorf("Passes(%q) = %v", name, !want)
		}
	}
}
