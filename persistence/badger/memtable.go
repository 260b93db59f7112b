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

// memtable follows the log file that Badger is writing, to sync it, and to give each
// new one what Badger does not: a synced name, and no read-ahead.
type memtable struct {
	dir    string
	log    logrus.FieldLogger
	number int
	file   *os.File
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

// settle makes a transaction durable. Badger puts each in one file, and may have begun a new one for it.
func (m *memtable) settle() error {
	switch _, err := os.Stat(m.next); {
	case errors.Is(err, fs.ErrNotExist):
		return syncLog(m.file)
	case err != nil:
		return err
	}
	if err := errors.Join(m.file.Close(), m.adopt(m.number+1)); err != nil {
		return err
	}
	return m.settle()
}

func (m *memtable) adopt(number int) (err error) {
	m.number, m.next = number, m.path(number+1)
	if err := stopReadAhead(m.path(number)); err != nil {
		m.log.WithError(err).Debug("commits will write more than they need to")
	}
	if m.file, err = os.OpenFile(m.path(number), os.O_RDWR, 0); err != nil {
		return err
	}
	return syncDir(m.dir)
}
