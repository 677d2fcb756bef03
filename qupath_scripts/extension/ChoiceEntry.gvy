package gastropath

import static gastropath.Controls.*

import javafx.scene.control.ToggleButton
import javafx.scene.control.ToggleGroup
import javafx.scene.layout.HBox

/** A button for each value. None is pressed until the pathologist presses one; the model's is only outlined. */
class ChoiceEntry extends Entry {
    final group = new ToggleGroup()
    final note = text('', 'quiet', 'note')

    ChoiceEntry(Workbench bench, Map row) {
        super(bench, row)
        def strip = styled(new HBox(), 'choices')
        row.choices.each { String value, String words ->
            def toggle = new ToggleButton(text: words, userData: value, toggleGroup: group, mnemonicParsing: false)
            toggle.onAction = { send(toggle.selected ? value : '') }
            toggle.prefWidth = 0  // so that all are equally wide
            strip.children.add(growing(toggle))
        }
        layOut(strip, note)
    }

    void update(Map fresh) {
        row = fresh
        note.text = row.note
        setShown(note, row.note)
        group.toggles.each { setStyle(it, 'suggested', it.userData == row.suggested) }
        if (!sending && refused == null)
            group.selectToggle(group.toggles.find { it.userData == row.value })
    }
}
