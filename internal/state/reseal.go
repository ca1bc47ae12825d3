package state

import (
	"errors"
	"fmt"
)

// resealer moves secrets from one key to another. With no key to go to, it only sees that they open.
type resealer struct{ from, to *seal }

// values is for what encode wrote.
func (r resealer) values(text *embeddedJSON) error {
	v, err := r.from.decodeValue(string(*text))
	if err != nil || r.to == nil || !v.HasSecret() {
		return err
	}
	encoded, err := r.to.encode(v)
	*text = embeddedJSON(encoded)
	return err
}

// whole is for what close wrote.
func (r resealer) whole(sealed *[]byte) error {
	plain, err := r.from.open(*sealed)
	if err == nil && r.to != nil {
		*sealed, err = r.to.close(plain)
	}
	return err
}

// wholeValue is for what closeValue wrote, which has seals within its seal.
func (r resealer) wholeValue(sealed *[]byte) error {
	plain, err := r.from.open(*sealed)
	if err != nil {
		return err
	}
	text := embeddedJSON(plain)
	if err = r.values(&text); err == nil && r.to != nil {
		*sealed, err = r.to.close([]byte(text))
	}
	return err
}

func (c *exportContent) visitSecrets(r resealer) error {
	for i := range c.Stacks {
		if err := c.Stacks[i].visitSecrets(r); err != nil {
			return fmt.Errorf("stack %s: %w", c.Stacks[i].Name, err)
		}
	}
	for i, d := range c.Documents {
		if err := r.wholeValue(&c.Documents[i].Body); err != nil {
			return fmt.Errorf("%s %s: %w", d.Kind, d.ID, err)
		}
	}
	return nil
}

func (k *exportedStack) visitSecrets(r resealer) error {
	for i, revision := range k.Revisions {
		if err := r.whole(&k.Revisions[i].Definition); err != nil {
			return fmt.Errorf("revision %d: %w", revision.Number, err)
		}
	}
	for i, o := range k.Objects {
		if err := r.values(&k.Objects[i].Body); err != nil {
			return fmt.Errorf("%s: %w", o.Address, err)
		}
	}
	err := errors.Join(r.values(&k.Parameters), r.values(&k.Outputs), r.values(&k.Exports))
	for i, op := range k.Operations {
		if len(op.Definition) > 0 {
			err = errors.Join(err, r.whole(&k.Operations[i].Definition))
		}
	}
	for i := range k.Signals {
		err = errors.Join(err, r.wholeValue(&k.Signals[i].Body))
	}
	return err
}
