// Package inside prepares what programs in a sandbox need to use its proxy:
// variables, a few files, and the certificates that the runner trusts.
package inside

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/org/infraweaver/internal/env"
	"github.com/org/infraweaver/internal/sandbox/plan"
)

const (
	nodeHookPath = plan.OwnDir + "/proxy.cjs"
	// The sandbox's own servers, the forwards and the brokers are all on its loopback.
	noProxy = "localhost,127.0.0.1,::1,0.0.0.0," + plan.Hostname
)

//go:embed proxy.cjs
var nodeHook []byte

// ProxyMount is the file that UseProxy's variables name. Add it to the plan.
func ProxyMount() plan.Mount {
	return plan.Mount{Kind: plan.File, Target: nodeHookPath, Content: nodeHook}
}

// UseProxy points programs at the proxy on port, whatever vars said before.
func UseProxy(vars *env.Set, port int) {
	url := fmt.Sprintf("http://127.0.0.1:%d", port)
	setBoth(vars, "http_proxy", url)
	setBoth(vars, "https_proxy", url)
	setBoth(vars, "no_proxy", noProxy)
	vars.Delete("all_proxy")
	vars.Delete("ALL_PROXY")
	vars.Set("YARN_HTTP_PROXY", url) // since version 2, Yarn reads no other
	vars.Set("YARN_HTTPS_PROXY", url)
	extend(vars, "NODE_OPTIONS", "--require="+nodeHookPath)
	extend(vars, "JAVA_TOOL_OPTIONS", fmt.Sprintf(
		"-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%[1]d "+
			"-Daether.connector.http.useSystemProperties=true", port)) // the last is Maven's; Java exempts loopback itself
}

// UseNodesOwnSupport has a recent Node use the proxy for http.get as well as for
// fetch. Every Node then starts slower, so it is for sandboxes with a host to reach.
func UseNodesOwnSupport(vars *env.Set) {
	if _, given := vars.Lookup("NODE_USE_ENV_PROXY"); !given {
		vars.Set("NODE_USE_ENV_PROXY", "1")
	}
}

// UseRunnersProxy passes the runner's own proxy variables to a sandbox that shares its
// network. It returns the names that it left out because they hold a password.
func UseRunnersProxy(vars, outer *env.Set) (withheld []string) {
	for _, lower := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		for _, name := range []string{lower, strings.ToUpper(lower)} {
			value := outer.Get(name)
			switch _, given := vars.Lookup(name); {
			case given || value == "":
			case strings.Contains(value, "@"):
				withheld = append(withheld, name)
			default:
				vars.Set(name, value)
			}
		}
	}
	return withheld
}

func setBoth(vars *env.Set, name, value string) {
	vars.Set(name, value)
	vars.Set(strings.ToUpper(name), value)
}

func extend(vars *env.Set, name, options string) {
	vars.Set(name, strings.TrimSpace(vars.Get(name)+" "+options))
}
