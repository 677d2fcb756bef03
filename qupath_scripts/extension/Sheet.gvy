package gastropath

import static gastropath.Controls.*

import javafx.scene.control.Label
import javafx.scene.control.MenuButton
import javafx.scene.control.TitledPane
import javafx.scene.layout.FlowPane
import javafx.scene.layout.GridPane
import javafx.scene.layout.HBox
import javafx.scene.layout.VBox

/** A column of the rows of gastropath/qupath/tab/rows.py. Rows that stay keep their controls, and so what is typed. */
class Sheet {
    final Workbench bench
    final VBox root = styled(new VBox(), 'sheet')
    /** By each row's identity, its `node`. A row that changes in place also has an `update`. */
    Map<List, Map> shown = [:]

    Sheet(Workbench bench) { this.bench = bench }

    void show(List<Map> rows) {
        Map<List, Map> fresh = [:]
        for (row in rows) {
            List key = [identity(row), 0]
            while (fresh.containsKey(key))
                key = [key[0], key[1] + 1]
            fresh[key] = shown[key] ?: build(row)
            fresh[key].update?.call(row)
        }
        shown = fresh
        setChildren(root, fresh.values()*.node)
    }

    /** Its fields and choices, with those in folds. */
    List<Entry> getEntries() { shown.values().collectMany { it.entry ? [it.entry] : it.sheet?.entries ?: [] } }

    static identity(Map row) {
        row.kind in ['field', 'choice'] ? [row.action, row.label] : row.kind == 'fold' ? row.key : row
    }

    Map build(Map row) {
        switch (row.kind) {
            case 'field':
                return new FieldEntry(bench, row).with { [node: it.root, entry: it, update: it.&update] }
            case 'choice':
                return new ChoiceEntry(bench, row).with { [node: it.root, entry: it, update: it.&update] }
            case 'fold':
                return fold(row)
            case 'text':
                return [node: text(row.text, 'sentence', row.tone)]
            default:
                [node: invokeMethod(row.kind, row)]
        }
    }

    Map fold(Map row) {
        def inner = new Sheet(bench)
        def pane = new TitledPane(content: inner.root, expanded: row.unfolded, animated: false, mnemonicParsing: false, minWidth: 0)
        [node: pane, sheet: inner, update: { Map now -> pane.text = now.text; inner.show(now.rows) }]
    }

    def heading(Map row) {
        def title = text(row.text, 'title')
        styled(new HBox(row.text.length() < 30 ? unshrinking(title) : title, text(row.note, 'quiet')), 'heading')
    }

    def pair(Map row) { styled(new HBox(text(row.label, 'name', 'quiet'), growing(text(row.text))), 'pair') }

    def buttons(Map row) {
        def pane = styled(new FlowPane(), 'buttons')
        for (Map action in row.actions) {
            def control = button(action.label, bench.commands.&perform.curry(action))
            control.disable = !action.enabled
            setStyle(control, 'primary', action.primary)
            pane.children.add(control)
        }
        pane
    }

    def menu(Map row) {
        def control = new MenuButton(text: row.label, mnemonicParsing: false)
        row.actions.each { Map action -> control.items.add(item(action.label) { bench.commands.perform(action) }) }
        control
    }

    def link(Map row) {
        def words = growing(new VBox(text(row.text, 'title'), text(row.note, 'quiet')))
        def line = styled(new HBox(words, unshrinking(text(row.badge, 'badge', row.tone))), 'link')
        setStyle(line, 'current', row.current)
        line.onMouseClicked = { bench.commands.perform(row.action) }
        line
    }

    def grid(Map row) {
        def grid = styled(new GridPane(), 'stages')
        grid.add(text(row.across, 'quiet', 'across'), 1, 0, row.cells.size(), 1)
        row.cells.eachWithIndex { List stages, int down ->
            grid.add(styled(new Label("${down}"), 'quiet', 'across'), down + 1, 1)
            grid.add(text("${row.down} ${down}", 'quiet'), 0, down + 2)
            stages.eachWithIndex { String stage, int across ->
                def cell = styled(new Label(stage), 'stage')
                setStyle(cell, 'marked', row.marked.any { it[0] == down && it[1] == across })
                grid.add(cell, across + 1, down + 2)
            }
        }
        grid
    }
}
