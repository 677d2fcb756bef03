package gastropath

import static gastropath.Controls.*

import javafx.scene.control.Label
import javafx.scene.layout.HBox
import javafx.scene.layout.VBox

/** A row that takes the pathologist's word. A value that Python refuses stays in it, with the reason below. */
abstract class Entry {
    final Workbench bench
    final VBox root = styled(new VBox(), 'entry')
    final Label refusal = text('', 'refusal')
    /** The image that it was made for. A value that is typed as the slide changes still goes to its own case. */
    final data
    Map row
    /** How many of its values are on their way to Python. */
    int sending
    String refused

    Entry(Workbench bench, Map row) {
        this.bench = bench
        this.row = row
        data = bench.gui.imageData
    }

    abstract void update(Map row)

    /** Sends what was typed and not sent yet. */
    void commit() {}

    void layOut(control, ... below) {
        def name = text(row.label, 'name').tap { labelFor = control }
        root.children.addAll(styled(new HBox(name, growing(control)), 'line'), *below, refusal)
        setShown(refusal, false)
    }

    void send(String value, boolean isRetry = false) {
        if (row.action.job == 'remember')
            return
        sending++
        def then = { Map reply ->
            settle(null, null)
            if (reply?.is_shown)
                update(row)
            if (!isRetry)
                bench.panel.retryRefusedEntries()
        }
        def otherwise = { String reason -> settle(value, reason) }
        bench.submit(row.action.job, row.action.arguments + [value: value], [data: data, then: then, otherwise: otherwise])
    }

    void settle(String refusedValue, String reason) {
        sending--
        refused = refusedValue
        refusal.text = reason
        setShown(refusal, reason)
        if (reason && !root.scene)
            bench.panel.complain(reason)
    }
}
