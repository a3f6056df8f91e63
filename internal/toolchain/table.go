package toolchain

// A toolchain says what the programs of one language need from outside the sandbox.
type toolchain struct {
	variables []string // pass, beside those that name a place
	places    []place
}

// A place is a folder that a toolchain uses.
type place struct {
	variable string // names the folder, and passes
	fallback string // where it is otherwise: absolute, or relative to HOME
	cache    bool   // the tools write to it
	// parts are the subfolders worth showing. Under HOME only they are shown, so
	// that a credential file beside them never appears.
	parts []string
	// credentials are the files (globs) to hide wherever the whole folder is shown.
	credentials []string
}

var table = []toolchain{
	{ // Go
		variables: []string{
			"GOFLAGS", "GOTOOLCHAIN", "GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE",
			"GOOS", "GOARCH", "GOAMD64", "GOARM", "GOARM64", "GOEXPERIMENT", "GODEBUG", "GOWORK", "GO111MODULE",
			"CGO_ENABLED", "CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS",
		},
		places: []place{
			{variable: "GOROOT", fallback: "/usr/local/go"},
			{variable: "GOPATH", fallback: "go", cache: true, parts: []string{"pkg", "bin"}},
			{variable: "GOMODCACHE", cache: true},
			{variable: "GOCACHE", fallback: ".cache/go-build", cache: true},
			{variable: "GOBIN", cache: true},
		},
	},
	{ // Node
		variables: []string{"NODE_ENV", "NODE_OPTIONS", "NODE_PATH", "NVM_BIN", "NVM_INC"},
		places: []place{
			{variable: "NVM_DIR", fallback: ".nvm", credentials: []string{".npmrc", "versions/node/*/etc/npmrc"}},
			{variable: "npm_config_cache", fallback: ".npm", cache: true, parts: []string{"_cacache", "_npx"}},
			{variable: "NPM_CONFIG_CACHE", cache: true, parts: []string{"_cacache", "_npx"}},
			{variable: "COREPACK_HOME", fallback: ".cache/node/corepack", cache: true},
			{variable: "PNPM_HOME", fallback: ".local/share/pnpm", cache: true},
			{fallback: "setup-pnpm/node_modules"}, // where pnpm's own action installs it
			{fallback: ".cache/pnpm", cache: true},
			{variable: "YARN_CACHE_FOLDER", fallback: ".cache/yarn", cache: true},
			{fallback: ".yarn/berry/cache", cache: true},
			{variable: "BUN_INSTALL", fallback: ".bun", cache: true, parts: []string{"bin", "install"}, credentials: []string{"install/global/.npmrc"}},
			{fallback: ".cache/node-gyp", cache: true},
		},
	},
	{ // Python
		variables: []string{
			"PYTHONPATH", "PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONHASHSEED", "PYTHONUTF8", "PYTHONIOENCODING",
			"PYENV_VERSION", "UV_PYTHON", "Python_ROOT_DIR", "Python3_ROOT_DIR",
			"LD_LIBRARY_PATH", "PKG_CONFIG_PATH", // setup-python's builds find their own libraries by these
		},
		places: []place{
			{variable: "pythonLocation"},
			{variable: "VIRTUAL_ENV", cache: true, credentials: []string{"pip.conf"}},
			{variable: "PYENV_ROOT", fallback: ".pyenv", credentials: []string{"versions/*/pip.conf"}},
			{variable: "PIP_CACHE_DIR", fallback: ".cache/pip", cache: true},
			{variable: "PIPX_HOME", fallback: ".local/share/pipx", parts: []string{"venvs", "shared"}},
			{variable: "UV_CACHE_DIR", fallback: ".cache/uv", cache: true},
			{variable: "UV_PYTHON_INSTALL_DIR", fallback: ".local/share/uv/python"},
			{variable: "UV_TOOL_DIR", fallback: ".local/share/uv/tools"},
			{variable: "POETRY_CACHE_DIR", fallback: ".cache/pypoetry", cache: true},
			{fallback: ".local/lib"}, // pip install --user
		},
	},
	{ // Rust
		variables: []string{"RUSTUP_TOOLCHAIN", "RUSTFLAGS", "RUSTDOCFLAGS", "RUST_BACKTRACE", "CARGO_TERM_COLOR", "CARGO_INCREMENTAL"},
		places: []place{
			{variable: "RUSTUP_HOME", fallback: ".rustup"},
			{
				variable: "CARGO_HOME", fallback: ".cargo", cache: true, parts: []string{"bin", "registry", "git"},
				credentials: []string{"credentials", "credentials.toml", "config", "config.toml"},
			},
		},
	},
	{ // Java
		variables: []string{"JAVA_OPTS", "JAVA_TOOL_OPTIONS", "MAVEN_OPTS", "MAVEN_ARGS", "GRADLE_OPTS"},
		places: []place{
			{variable: "JAVA_HOME"},
			{variable: "MAVEN_HOME", credentials: []string{"conf/settings-security.xml"}},
			{variable: "M2_HOME", credentials: []string{"conf/settings-security.xml"}},
			{variable: "GRADLE_HOME", credentials: []string{"gradle.properties"}},
			{variable: "SDKMAN_DIR", fallback: ".sdkman", parts: []string{"candidates"}},
			{fallback: ".m2", cache: true, parts: []string{"repository", "wrapper"}, credentials: []string{"settings.xml", "settings-security.xml"}},
			{
				variable: "GRADLE_USER_HOME", fallback: ".gradle", cache: true, parts: []string{"caches", "wrapper", "jdks"},
				credentials: []string{"gradle.properties", "init.gradle", "init.gradle.kts", "init.d/*"},
			},
		},
	},
}
