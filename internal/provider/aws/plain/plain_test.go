package plain

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

const lag = 10 * time.Second // on synctest's clock

type thing struct {
	tags          map[string]string
	shows, tagged time.Time // when reads begin to have it, and its tags
}

// service is a cloud of named things, whose reads lag.
type service struct {
	sync.Mutex
	things                     map[string]thing
	createTakes, hides, untags time.Duration
}

func (s *service) get(_ context.Context, name string) (*thing, error) {
	s.Lock()
	defer s.Unlock()
	found, ok := s.things[name]
	if !ok || time.Now().Before(found.shows) {
		return nil, &api.Error{Code: "NoSuchEntity"}
	}
	if time.Now().Before(found.tagged) {
		found.tags = nil
	}
	return &found, nil
}

func (s *service) driver() *Driver[thing] {
	s.things = map[string]thing{}
	return ByName(&api.Cloud{Options: api.Options{Lag: lag}}, s.get, func(t thing) any { return t.tags }, Type[thing]{
		Schema: resource.Schema{Name: "Thing", Properties: Text("Name")},
		Name:   Name{Property: "Name", Longest: 32},
		Create: func(_ context.Context, obj resource.Object) (string, error) {
			time.Sleep(s.createTakes)
			name := obj.Inputs.Get("Name").Str()
			s.things[name] = thing{Tags(obj), time.Now().Add(s.hides), time.Now().Add(s.untags)}
			return name, nil
		},
		Delete: func(_ context.Context, e Edit[thing]) error {
			s.Lock()
			defer s.Unlock()
			delete(s.things, e.ID)
			return nil
		},
	})
}

func intent(name string) resource.Object {
	return resource.Object{Marker: resource.NewMarker("test"), CreatedAt: time.Now(), Inputs: value.Null.With("Name", value.String(name))}
}

func TestANewObjectIsNotTakenForGone(t *testing.T) {
	for name, s := range map[string]*service{
		"it is not listed yet":       {hides: lag / 2},
		"its marker is not listed":   {untags: lag / 2},
		"its create was long waited": {hides: lag / 2, createTakes: 6 * lag},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := s.driver()
				made := func(name string) resource.Object {
					obj := intent(name)
					obj.ID, _ = d.Create(t.Context(), obj)
					return obj
				}
				if seen, err := d.Read(t.Context(), []resource.Object{made("read")}); len(seen) != 1 {
					t.Errorf("Read does not see it: %v", err)
				}
				err := d.Delete(t.Context(), made("deleted"))
				if _, left := s.things["deleted"]; left || err != nil {
					t.Errorf("Delete left it: %v", err)
				}
			})
		})
	}
}

func TestAStrangersObjectIsRefusedAndLeftAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s service
		d, obj := s.driver(), intent("taken")
		s.things["taken"] = thing{tags: Tags(intent("taken"))}
		if _, err := d.Prepare(t.Context(), obj); err == nil || !strings.Contains(err.Error(), "taken exists already") {
			t.Errorf("Prepare gave %v", err)
		}
		if id, err := d.Find(t.Context(), obj); id != "" || err != nil {
			t.Errorf("Find gave %q, %v", id, err)
		}
		obj.ID = "taken"
		if seen, err := d.Read(t.Context(), []resource.Object{obj}); len(seen) > 0 || err != nil {
			t.Errorf("Read gave %v, %v", seen, err)
		}
		if err := d.Delete(t.Context(), obj); len(s.things) != 1 || err != nil {
			t.Errorf("Delete took it, or failed: %v", err)
		}
	})
}

func TestThoseWhoAskDuringAReadShareTheNext(t *testing.T) {
	const askers = 20
	var sizes []int
	reading, proceed := make(chan struct{}, 1+askers), make(chan struct{})
	w := watcher[string]{read: func(_ context.Context, objs []resource.Object) (map[string]string, error) {
		reading <- struct{}{}
		<-proceed
		sizes = append(sizes, len(objs))
		return Index(IDs(objs), func(id string) *string { return &id }), nil
	}}
	var group sync.WaitGroup
	ask := func(id string) {
		group.Go(func() {
			if got, _, err := w.see(t.Context(), resource.Object{ID: id}); got != id {
				t.Errorf("%s got %q, %v", id, got, err)
			}
		})
	}
	ask("first")
	<-reading
	for i := range askers {
		ask(fmt.Sprint(i))
	}
	for queued := false; !queued; time.Sleep(time.Millisecond) {
		w.mu.Lock()
		queued = w.next != nil && len(w.next.objs) == askers
		w.mu.Unlock()
	}
	close(proceed)
	if group.Wait(); !slices.Equal(sizes, []int{1, askers}) {
		t.Errorf("the reads were of %v objects", sizes)
	}
}

func TestGeneratedNames(t *testing.T) {
	for want, name := range map[string]Name{
		"SSM-demo-Thing-token":       {Longest: 64},
		"ssm-demo-token":             {Longest: 15, Lower: true},
		"stack-SSM-demo-Thing-token": {Longest: 64, Reserved: []string{"ssm"}},
	} {
		name.Property = "Name"
		if got := name.fill(resource.Object{Name: "SSM-demo_Thing-token"}).Inputs.Get("Name").Str(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
