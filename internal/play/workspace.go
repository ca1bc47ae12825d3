package play

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"anneal/internal/inventory"
)

// workspace is the private files of one run.
type workspace struct {
	dir string // for keys, settings and ssh's shared connections
	// inventoryDir stands apart, because playbooks write results beside their inventory.
	inventoryDir string
}

func newWorkspace() (*workspace, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	w := &workspace{}
	if w.dir, err = os.MkdirTemp(temp, "anneal"); err != nil {
		return nil, err
	}
	if w.inventoryDir, err = os.MkdirTemp(temp, "anneal-inventory"); err != nil {
		return nil, errors.Join(err, os.Remove(w.dir))
	}
	return w, nil
}

func (w *workspace) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workspace) inventory() string { return filepath.Join(w.inventoryDir, "hosts.yml") }

func (*workspace) write(path, text string) error { return os.WriteFile(path, []byte(text), 0o600) }

func (w *workspace) writeInventory(path string, hosts inventory.Inventory) error {
	text, err := hosts.Write(inventory.YAML)
	if err != nil {
		return err
	}
	return w.write(path, string(text))
}

// remove ends the connections that ControlPersist keeps open, and removes all that anneal wrote.
func (w *workspace) remove(ctx context.Context, note func(string)) error {
	entries, _ := os.ReadDir(w.dir) // RemoveAll says what is wrong
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSocket {
			group.Go(func() error {
				_, _, err := capture(context.WithoutCancel(ctx), nil, "ssh", "-F", os.DevNull, "-S", literal(w.path(entry.Name())), "-O", "exit", "host")
				return err
			})
		}
	}
	_ = group.Wait() // a connection ends with the jump that it went through

	err := errors.Join(os.RemoveAll(w.dir), os.RemoveAll(w.inventory()))
	if left, _ := os.ReadDir(w.inventoryDir); err == nil && len(left) > 0 {
		note("The playbook wrote files beside its inventory. They are kept in " + w.inventoryDir + ".")
		return nil
	}
	return errors.Join(err, os.RemoveAll(w.inventoryDir))
}
