package worker

import (
	"context"
	"fmt"

	"github.com/org/infraweaver/internal/files/disk"
	"github.com/org/infraweaver/internal/files/edit"
	"github.com/org/infraweaver/internal/files/grep"
	"github.com/org/infraweaver/internal/files/index"
)

// Filter says whether the tool rules allow a real path. Nil allows all.
type Filter = func(path string) bool

type resolveArgs struct {
	Path   string
	Follow bool
}

// Resolve runs disk.Resolve.
func (c *Client) Resolve(ctx context.Context, path string, follow bool) (string, error) {
	return call[string](ctx, c.files, tagResolve, resolveArgs{path, follow}, nil)
}

// Read returns a page of a file.
func (c *Client) Read(ctx context.Context, q PageQuery) (Page, error) {
	return call[Page](ctx, c.files, tagRead, q, nil)
}

// Load runs disk.Load.
func (c *Client) Load(ctx context.Context, path string) (disk.Content, error) {
	return call[disk.Content](ctx, c.files, tagLoad, path, nil)
}

type storeArgs struct {
	Path string
	Data []byte
	Was  disk.Version
}

// Store runs disk.Store. It is not cancelled, so that its outcome is known.
func (c *Client) Store(ctx context.Context, path string, data []byte, was disk.Version) (disk.Version, error) {
	return call[disk.Version](context.WithoutCancel(ctx), c.files, tagStore, storeArgs{path, data, was}, nil)
}

// Stat runs disk.Stat.
func (c *Client) Stat(ctx context.Context, path string) (disk.Info, error) {
	return call[disk.Info](ctx, c.files, tagStat, path, nil)
}

// Mkdir runs disk.Mkdir.
func (c *Client) Mkdir(ctx context.Context, path string, parents bool) (created bool, err error) {
	return call[bool](ctx, c.files, tagMkdir, treeArgs{Path: path, Recursive: parents}, nil)
}

// Remove runs disk.Remove, unless allowed refuses something that it would delete.
func (c *Client) Remove(ctx context.Context, path string, recursive bool, allowed Filter) (disk.Kind, error) {
	return call[disk.Kind](ctx, c.files, tagRemove, treeArgs{path, recursive, allowed != nil}, allowed)
}

// List returns the entries of a tree.
func (c *Client) List(ctx context.Context, q ListQuery, allowed Filter) (Listing, error) {
	return call[Listing](ctx, c.files, tagList, q, allowed)
}

// Grep runs grep.Search.
func (c *Client) Grep(ctx context.Context, q grep.Query, allowed Filter) (grep.Result, error) {
	return call[grep.Result](ctx, c.files, tagGrep, q, allowed)
}

// Search asks the one worker that holds the index.
func (c *Client) Search(ctx context.Context, q index.Query, allowed Filter) (index.Result, error) {
	return call[index.Result](ctx, c.index, tagSearch, q, allowed)
}

// LookPath finds a program on the sandbox's PATH.
func (c *Client) LookPath(ctx context.Context, name string) (string, error) {
	return call[string](ctx, c.files, tagLookPath, name, nil)
}

type rewriteArgs struct {
	Edit edit.Structural
	Data []byte
}

type rewritten struct {
	Data  []byte
	Count int
}

// Rewrite applies a structural edit to data.
func (c *Client) Rewrite(ctx context.Context, e edit.Structural, data []byte) ([]byte, int, error) {
	r, err := call[rewritten](ctx, c.files, tagRewrite, rewriteArgs{e, data}, nil)
	return r.Data, r.Count, err
}

func rewrite(a rewriteArgs) (rewritten, error) {
	data, count, err := a.Edit.Apply(a.Data)
	if len(data) > disk.MaxLoad {
		err = fmt.Errorf("the edit would make the file larger than %d MiB", disk.MaxLoad>>20)
	}
	return rewritten{data, count}, err
}
