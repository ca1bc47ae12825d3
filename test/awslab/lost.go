package awslab

import (
	"errors"
	"net/http"
	"regexp"
	"sync"
)

// ErrDropped is a connection that broke.
var ErrDropped = errors.New("the connection was dropped")

// ownName matches what makes a path differ from one attempt to the next.
var ownName = regexp.MustCompile(`[a-z2-7]{12,}|[A-Z0-9]{12,}`)

// LoseFirstReplies carries out the first write of each kind, and drops its reply.
func LoseFirstReplies() Fault {
	var seen sync.Map
	return func(call Call, forward func() (*http.Response, error)) (*http.Response, error) {
		response, err := forward()
		if _, again := seen.LoadOrStore(ownName.ReplaceAllString(call.String(), ""), true); again || !call.Write || err != nil {
			return response, err
		}
		return nil, errors.Join(ErrDropped, response.Body.Close())
	}
}
