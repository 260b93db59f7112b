package client

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
)

// collect reads a list to its end. split returns the items of a page and the
// cursor of the next, which is zero after the last.
func collect[Page, Item any, Cursor comparable](ctx context.Context, c *Client, path []string, query url.Values, split func(Page) ([]Item, Cursor)) ([]Item, error) {
	all := []Item{}
	query.Set("limit", "1000")
	for {
		page, err := call[Page](ctx, c, request{path: path, query: query})
		if err != nil {
			return nil, err
		}
		items, next := split(page)
		all = append(all, items...)

		var none Cursor
		if next == none {
			return all, nil
		}
		query.Set("after", fmt.Sprint(next))
	}
}

// pageQuery asks for up to limit items after a cursor.
func pageQuery(after string, limit int) url.Values {
	return url.Values{"after": {after}, "limit": {strconv.Itoa(limit)}}
}
