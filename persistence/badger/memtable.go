package badger

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sirupsen/logrus"
)

const memtableExt = ".mem"

// memtable follows the log file that Badger is writing, to give each new one
// what Badger does not: a synced name, and no read-ahead.
type memtable struct {
	dir    string
	log    logrus.FieldLogger
	number int
	next   string // the path that appears when Badger rotates
}

func findMemtable(dir string, log logrus.FieldLogger) (*memtable, error) {
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}

	newest := 0
	for _, file := range files {
		if number, err := strconv.Atoi(strings.TrimSuffix(file.Name(), memtableExt)); err == nil {
			newest = max(newest, number)
		}
	}
	m := &memtable{dir: dir, log: log}
	return m, m.adopt(newest)
}

func (m *memtable) path(number int) string {
	return filepath.Join(m.dir, fmt.Sprintf("%05d%s", number, memtableExt))
}

// settle finishes the sync of a transaction, which may have begun a new file.
func (m *memtable) settle() error {
	_, err := os.Stat(m.next)
	switch {
	case err == nil:
		return m.adopt(m.number + 1)
	case errors.Is(err, fs.ErrNotExist):
		return flushDrive(m.dir)
	}
	return err
}

func (m *memtable) adopt(number int) error {
	m.number, m.next = number, m.path(number+1)
	if err := stopReadAhead(m.path(number)); err != nil {
		m.log.WithError(err).Debug("commits will write more than they need to")
	}
	return syncDir(m.dir)
}
