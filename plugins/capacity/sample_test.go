package capacity

import (
	"reflect"
	"testing"

	"github.com/muster-mr/muster/internal/sampletest"
	"github.com/muster-mr/muster/taskscheduler"
	"github.com/muster-mr/muster/taskscheduler/model"
)

func TestSample(t *testing.T) {
	const path = "../../conf/capacity.toml"
	var shown settings
	if err := (&taskscheduler.Settings{Content: sampletest.Defaults(t, path)}).Decode(&shown); err != nil {
		t.Fatal(err)
	}
	if want := defaultSettings(); !reflect.DeepEqual(shown, want) {
		t.Errorf("the sample shows the defaults as\n%+v\nand they are\n%+v", shown, want)
	}
	if _, err := load(&taskscheduler.Settings{Path: path, Content: sampletest.Everything(t, path, shown)}, model.NewCluster()); err != nil {
		t.Error(err)
	}
}
