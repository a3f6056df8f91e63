package api

import (
	"testing"

	"github.com/google/go-github/v93/github"
)

func TestIsSelf(t *testing.T) {
	c := &Client{login: "github-actions[bot]"}
	for author, want := range map[Author]bool{
		AuthorOf(&github.User{Login: new("github-actions[bot]")}):               true,
		AuthorOf(&github.User{Login: new("github-actions"), Type: new("User")}): false,
		Actor{Type: "Bot", Login: "github-actions"}.Author():                    true,
		AuthorOf(nil): false,
	} {
		if got, err := c.IsSelf(t.Context(), author); got != want || err != nil {
			t.Errorf("IsSelf(%+v) = %t, %v", author, got, err)
		}
	}
}
