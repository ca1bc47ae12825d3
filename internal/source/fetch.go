package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Limits on what one stack may fetch.
const (
	MaxFetches     = 1000
	FetchTimeLimit = 2 * time.Minute // for all of them together
	maxRedirects   = 10
)

// Fetcher returns what is at a URL, cut off just past MaxFileSize. Its errors do
// not repeat the URL.
type Fetcher func(*url.URL) ([]byte, error)

// Web returns a Fetcher for the files of one stack, which spends at most the
// given time on all of them. It honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY.
func Web(ctx context.Context, limit time.Duration) Fetcher {
	client := &http.Client{CheckRedirect: checkRedirect}
	left, fetches := limit, 0
	return func(address *url.URL) ([]byte, error) {
		if address.Scheme == "s3" {
			return nil, errors.New("s3 URLs can be read only for a stack on AWS")
		}
		if fetches++; fetches > MaxFetches {
			return nil, fmt.Errorf("the stack is over the limit of %d files by URL", MaxFetches)
		}
		defer func(start time.Time) { left -= time.Since(start) }(time.Now())
		ctx, cancel := context.WithTimeoutCause(ctx, left, fmt.Errorf("fetching the stack's files is over the limit of %v", limit))
		defer cancel()

		data, err := get(ctx, client, address)
		if failure, ok := errors.AsType[*url.Error](err); ok {
			err = failure.Err
		}
		switch {
		case err == nil:
			return data, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case strings.Contains(err.Error(), "Location header"): // net/http quotes it
			return nil, errors.New("the server redirects to an invalid URL")
		}
		return nil, err
	}
}

func get(ctx context.Context, client *http.Client, address *url.URL) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answers %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return readLimited(response.Body)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Referer") // it would hand the query to another server
	switch {
	case len(earlier) > maxRedirects:
		return fmt.Errorf("it is over the limit of %d redirects", maxRedirects)
	case earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errors.New("the server redirects from https to a URL that is not")
	}
	return nil
}
