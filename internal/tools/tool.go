package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/org/infraweaver/internal/policy"
)

// A Def defines a tool whose arguments are the struct A. A field's json tag
// names the argument, which is required unless it has omitempty, and its
// jsonschema tag describes it.
//
// The server checks the arguments against that schema, runs the hook, calls
// Subject, applies the policy, and calls Run. The GitHub tools pass the policy
// as they are, so define only those that publish permits.
type Def[A any] struct {
	// Name must be known to the policy package.
	Name        string
	Description string
	// Instructions is added to the server's, in the sessions that list the tool.
	Instructions string
	// Refine, if set, adds bounds and choices to the schema, and drops the
	// arguments that the session cannot use. The server enforces the result.
	Refine func(*Session, Schema)
	// Subject, if set, checks what the schema cannot, and says what patterns are
	// matched on. It must change nothing but args, where it can leave what it
	// has resolved, in unexported fields, so that Run acts on what was judged.
	Subject func(ctx context.Context, call *Call, args *A) (policy.Subject, error)
	// Run does the work, and stops when ctx ends. An error becomes an isError result.
	Run func(ctx context.Context, call *Call, args A) (Reply, error)
}

// A Reply is a tool's result. The server redacts it, but cannot know a secret
// that was cut in two: redact before you shorten.
type Reply struct {
	Text string
	// Data is the structured content: a struct, or nil for {"text": Text}. Some
	// clients show a model only this, so it must say all that Text does.
	Data any
	// Image, if set, is sent too, as MIMEType, and is not redacted.
	Image    []byte
	MIMEType string
	// Failed sets isError.
	Failed bool
}

// A Tool is a Def, ready for a Server.
type Tool struct {
	name, description, instructions string

	schema func(*Session) Schema
	bind   func(arguments json.RawMessage) (bound, error)
}

// bound is a tool with the arguments of one call.
type bound struct {
	subject func(context.Context, *Call) (policy.Subject, error)
	run     func(context.Context, *Call) (Reply, error)
}

// Tool makes the definition a Tool.
func (d Def[A]) Tool() Tool {
	return Tool{name: d.Name, description: d.Description, instructions: d.Instructions, schema: d.schema, bind: d.bind}
}

func (d Def[A]) schema(s *Session) Schema {
	inferred, err := jsonschema.For[A](nil)
	if err != nil {
		panic(fmt.Sprintf("tools: the arguments of %s: %v", d.Name, err))
	}
	dropNull(inferred)
	schema := Schema{inferred}
	if d.Refine != nil {
		d.Refine(s, schema)
	}
	return schema
}

func (d Def[A]) bind(arguments json.RawMessage) (bound, error) {
	var args A
	if err := json.Unmarshal(arguments, &args); err != nil {
		return bound{}, explainDecoding(err)
	}
	return bound{
		subject: func(ctx context.Context, call *Call) (policy.Subject, error) {
			if d.Subject == nil {
				return policy.Subject{}, nil
			}
			return d.Subject(ctx, call, &args)
		},
		run: func(ctx context.Context, call *Call) (Reply, error) { return d.Run(ctx, call, args) },
	}, nil
}
