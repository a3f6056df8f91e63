package tools

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/infraweaver/internal/policy"
)

// A catalog is the tools that one session lists, and the SDK's server for them.
type catalog struct {
	listed []listedTool
	server *mcp.Server
}

type listedTool struct {
	Tool
	checker
}

func (s *Session) newCatalog() *catalog {
	c := new(catalog)
	for _, t := range s.Server.tools() {
		if s.base.Possible(t.name) && (s.parent == nil || forChildren(t.name)) {
			c.listed = append(c.listed, listedTool{t, newChecker(t.schema(s))})
		}
	}
	self := &mcp.Implementation{Name: "infraweaver"}
	if s.Server.Version != nil {
		self.Version = s.Server.Version()
	}
	c.server = mcp.NewServer(self, &mcp.ServerOptions{
		Instructions: s.instructions(c.listed),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, t := range c.listed {
		readOnly := !policy.Mutates(t.name) && !policy.Publishes(t.name)
		c.server.AddTool(&mcp.Tool{
			Name: t.name, Description: t.description, InputSchema: t.checker.schema.Schema,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly},
		}, s.handle)
	}
	c.server.AddReceivingMiddleware(s.intercept)
	return c
}

// intercept takes calls of unlisted tools too, so that their callers learn why.
func (s *Session) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		s.reached.Store(true)
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
			return s.handle(ctx, call)
		}
		return next(ctx, method, request)
	}
}

func (s *Session) find(name string) (listedTool, error) {
	for _, t := range s.catalog().listed {
		if t.name == name {
			return t, nil
		}
	}
	exists := slices.ContainsFunc(s.Server.tools(), func(t Tool) bool { return t.name == name })
	if exists && !s.base.Possible(name) {
		return listedTool{}, denial(s.base, name, s.base.Decide(name, policy.Subject{}))
	}
	return listedTool{}, fmt.Errorf("there is no tool %q here; there are: %s", shown([]byte(name)), cmp.Or(strings.Join(s.ToolNames(), ", "), "none"))
}

func (s *Session) instructions(listed []listedTool) string {
	var parts []string
	if s.Server.About != nil {
		parts = append(parts, s.Server.About())
	}
	if rules := s.base.Rules; len(rules) > 0 {
		lines := []string{"These rules govern the tools (a pattern beats a bare tool, which beats *):"}
		for _, rule := range rules {
			lines = append(lines, "- "+rule.String())
		}
		parts = append(parts, strings.Join(lines, "\n"))
	}
	for _, t := range listed {
		if t.instructions != "" {
			parts = append(parts, t.instructions)
		}
	}
	const ours = "{default}"
	return s.Server.Redactor.String(strings.ReplaceAll(cmp.Or(s.Server.Instructions, ours), ours, strings.Join(parts, "\n\n")))
}
