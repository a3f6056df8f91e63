// Package mcpclient drives `infraweaver mcp` over stdio, for tests and benchmarks.
package mcpclient

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/org/infraweaver/internal/testkit"
)

// patience ends a call that hangs, with a message.
const patience = 2 * time.Minute

// Args are a call's arguments, right or wrong.
type Args map[string]any

// A Client is connected to a server of its own, which ends with the test.
type Client struct {
	*mcp.ClientSession
	Server *testkit.Process

	t     testkit.T
	input *os.File
}

// Start starts the server with flags, and connects.
func Start(t testkit.T, r *testkit.Runner, flags ...string) *Client {
	t.Helper()
	return StartWith(t, r, nil, flags...)
}

// StartWith is Start for a client that takes questions or progress.
func StartWith(t testkit.T, r *testkit.Runner, options *mcp.ClientOptions, flags ...string) *Client {
	t.Helper()
	cmd := r.Command(append([]string{"mcp"}, flags...)...)
	serverIn, input := pipe(t)
	output, serverOut := pipe(t)
	cmd.Stdin, cmd.Stdout = serverIn, serverOut
	c := &Client{Server: r.Start(cmd), t: t, input: input}
	serverIn.Close()
	serverOut.Close()
	t.Cleanup(func() {
		c.Leave()
		output.Close()
	})
	var err error
	client := mcp.NewClient(&mcp.Implementation{Name: "testkit"}, options)
	if c.ClientSession, err = client.Connect(context.Background(), &mcp.IOTransport{Reader: output, Writer: input}, nil); err != nil {
		t.Fatalf("connect: %v, after %s", err, c.Leave())
	}
	return c
}

func pipe(t testkit.T) (read, write *os.File) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return read, write
}

// Leave closes the server's stdin, and waits for its end.
func (c *Client) Leave() *testkit.Result {
	c.t.Helper()
	c.input.Close()
	return c.Server.Wait()
}

// A Result is a tool's. Its fields are those of run_shell and the task tools;
// Data has any other's.
type Result struct {
	Text    string          `json:"-"`
	IsError bool            `json:"-"`
	Data    json.RawMessage `json:"-"`

	Stdout, Stderr, Output, Status string

	ExitCode   int    `json:"exit_code"`
	TimedOut   bool   `json:"timed_out"`
	TaskID     string `json:"task_id"`
	NextOffset int64  `json:"next_offset"`
	HasMore    bool   `json:"has_more"`

	t testkit.T
}

// Call calls a tool, and ends the test if no result comes.
func (c *Client) Call(tool string, args Args) Result {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	got, err := c.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.t.Fatalf("%s: %v", tool, err)
	}
	res := Result{IsError: got.IsError, t: c.t}
	for _, content := range got.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			res.Text += text.Text
		}
	}
	if res.Data, err = json.Marshal(got.StructuredContent); err == nil {
		err = json.Unmarshal(res.Data, &res)
	}
	if err != nil {
		c.t.Fatalf("%s: %v in %s", tool, err, res)
	}
	return res
}

// Shell runs a command in the foreground.
func (c *Client) Shell(command string) Result {
	c.t.Helper()
	return c.Call("run_shell", Args{"command": command})
}

// Background starts a task, and returns its id.
func (c *Client) Background(command string) string {
	c.t.Helper()
	return c.Call("run_shell", Args{"command": command, "background": true}).OK().TaskID
}

// OK ends the test if the result is an error, or has an exit code other than 0.
func (res Result) OK() Result {
	res.t.Helper()
	if res.IsError || res.ExitCode != 0 {
		res.t.Fatalf("want success, got %s", res)
	}
	return res
}

// Fails fails the test unless the result is an error with each of the texts.
func (res Result) Fails(texts ...string) Result {
	res.t.Helper()
	if !res.IsError {
		res.t.Errorf("want an error, got %s", res)
	}
	return res.Says(texts...)
}

// Says fails the test unless the result's text holds each of the texts.
func (res Result) Says(texts ...string) Result {
	res.t.Helper()
	for _, text := range texts {
		if !strings.Contains(res.Text, text) {
			res.t.Errorf("want %q, got %s", text, res)
		}
	}
	return res
}

func (res Result) String() string {
	return fmt.Sprintf("isError=%v\n%.3000s\n%.3000s", res.IsError, res.Text, res.Data)
}
