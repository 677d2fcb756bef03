package gastropath

import static gastropath.Controls.*

import javafx.application.Platform
import javafx.beans.value.ChangeListener
import javafx.event.EventHandler
import javafx.scene.control.MenuButton
import javafx.scene.input.KeyCode
import javafx.scene.input.KeyEvent
import javafx.scene.input.MouseEvent
import javafx.scene.layout.BorderPane
import javafx.scene.layout.FlowPane
import javafx.scene.layout.VBox

/** The Review page. A decision moves on at once, while Python stores it and scores the case again. */
class Gallery {
    private static final Map VERDICT_KEYS = [
        (KeyCode.ENTER): 'accept', (KeyCode.A): 'accept', (KeyCode.F): 'flip',
        (KeyCode.R): 'reject', (KeyCode.DELETE): 'reject', (KeyCode.BACK_SPACE): 'reject',
    ]
    private static final Map KEY_NAMES = [accept: 'A', flip: 'F', reject: 'R']

    final Workbench bench
    final BorderPane root = styled(new BorderPane(focusTraversable: true), 'gallery')
    final Tiles tiles
    final description = text('')
    final hint = text('', 'quiet')
    final FlowPane verdicts = styled(new FlowPane(), 'buttons')
    final MenuButton others = new MenuButton(text: 'Other diagnosis', focusTraversable: false)
    final MenuButton drawing = new MenuButton(text: 'Name my drawing', focusTraversable: false)
    final undoButton = button('U  Undo') { undo() }
    final Set<String> selected = new LinkedHashSet()
    final Set<String> deciding = []
    /** For each decision, a holder of what undoes it. It is filled when Python answers. */
    final Deque<Map> undoable = new ArrayDeque()
    List<Map> shownVerdicts
    String cursor
    KeyCode heldKey

    Gallery(Workbench bench) {
        this.bench = bench
        tiles = new Tiles(bench, this.&onClick)
        undoButton.focusTraversable = false
        root.center = tiles.root
        def tools = styled(new FlowPane(undoButton, others, drawing), 'buttons')
        root.bottom = styled(new VBox(description, verdicts, tools, hint), 'foot', 'sheet')
        root.addEventFilter(KeyEvent.KEY_PRESSED, this.&onKey as EventHandler)
        root.addEventFilter(KeyEvent.KEY_RELEASED, { heldKey = null; it.consume() } as EventHandler)
        root.addEventFilter(MouseEvent.MOUSE_RELEASED, { Platform.runLater { root.requestFocus() } } as EventHandler)
        root.focusedProperty().addListener({ property, old, now -> heldKey = null; describe() } as ChangeListener)
        bench.gui.stage.scene.addEventFilter(MouseEvent.MOUSE_RELEASED, this.&afterPanning as EventHandler)
    }

    void show(Map view) {
        tiles.show(view.gallery, view.empty_gallery)
        if (!others.items)
            view.lesions.each { Map lesion ->
                others.items.add(item(lesion.label) { decide(lesion) })
                drawing.items.add(item(lesion.label) { bench.submit('mark', [code: lesion.decision]) })
            }
        selected.retainAll(tiles.tiles.keySet())
        cursor = tiles.tiles.containsKey(cursor) ? cursor : null
        describe()
    }

    void clear() {
        tiles.clear()
        [selected, deciding, undoable]*.clear()
        cursor = null
        describe()
    }

    /** Takes the keys, and shows the first open finding. */
    void enter() {
        root.requestFocus()
        moveTo(cursor ?: openKeys[0])
    }

    List<String> getOpenKeys() { tiles.tiles.findAll { key, tile -> !tile.decided && !(key in deciding) }.keySet().toList() }

    List<Map> getChosen() { selected.collect { tiles.tiles[it] } }

    /** With `adding`, the tile joins the selection. */
    void moveTo(String key, boolean adding = false) {
        if (!adding)
            selected.clear()
        cursor = key
        if (key) {
            selected << key
            tiles.scrollTo(key)
            bench.navigator.show(tiles.tiles[key].image, tiles.tiles[key].object)
        }
        describe()
    }

    void onClick(String key, MouseEvent event) {
        List keys = tiles.tiles.keySet().toList()
        if (event.shiftDown && cursor)
            selected.addAll(keys[keys.indexOf(cursor)..keys.indexOf(key)])
        if (event.shortcutDown && selected.remove(key))
            describe()
        else
            moveTo(key, event.shiftDown || event.shortcutDown)
    }

    void onKey(KeyEvent event) {
        KeyCode code = event.code
        boolean plain = !event.shortcutDown && !event.altDown
        if (code.arrowKey && plain)
            step(code, event.shiftDown)
        else if (event.shortcutDown && code == KeyCode.A)
            selectGroup()
        else if ((event.shortcutDown && code == KeyCode.Z) || (plain && code == KeyCode.U))
            once(code) { undo() }
        else if (plain && (code.digitKey || VERDICT_KEYS[code]))
            once(code) { press(VERDICT_KEYS[code] ?: code.name[-1]) }
        else
            return
        event.consume()
    }

    /** A key that is held down decides nothing unseen. */
    void once(KeyCode code, Closure action) {
        boolean repeated = heldKey == code
        heldKey = code
        if (!repeated)
            action()
    }

    void step(KeyCode code, boolean adding) {
        List keys = tiles.tiles.keySet().toList()
        int direction = code in [KeyCode.RIGHT, KeyCode.DOWN, KeyCode.KP_RIGHT, KeyCode.KP_DOWN] ? 1 : -1
        boolean vertical = code in [KeyCode.UP, KeyCode.DOWN, KeyCode.KP_UP, KeyCode.KP_DOWN]
        String key = keys[0]
        if (cursor && vertical)
            key = tiles.neighbour(cursor, direction)
        else if (cursor)
            key = keys[Math.max(0, keys.indexOf(cursor) + direction)]
        if (key)
            moveTo(key, adding)
    }

    void selectGroup() {
        Map group = bench.view?.gallery?.find { it.tiles.any { Tiles.keyOf(it) == cursor } }
        selected.addAll((group?.tiles ?: []).collect { Tiles.keyOf(it) })
        describe()
    }

    void press(String key) {
        Map verdict = shownVerdicts.find { it.key == key }
        if (verdict)
            decide(verdict)
        else if (key == 'accept' && chosen.any { it.is_lesion })
            hint.text = 'To accept it, press the number of its diagnosis.'
    }

    void decide(Map verdict) {
        if (!selected || bench.view.locked)
            return
        List keys = selected.toList()
        List order = tiles.tiles.keySet().toList()
        Map holder = [keys: keys, targets: []]
        undoable.push(holder)
        deciding.addAll(keys)
        def then = { Map reply ->
            deciding.removeAll(keys)
            holder.targets = reply.undo
            tiles.mark(selected, deciding)
        }
        def otherwise = { String refusal ->
            deciding.removeAll(keys)
            undoable.removeIf { it.is(holder) }
            bench.panel.complain(refusal)
        }
        Map arguments = [targets: chosen*.subMap('image', 'object'), decision: verdict.decision]
        bench.submit('decide', arguments, [then: then, otherwise: otherwise])
        List open = openKeys
        moveTo(open.find { order.indexOf(it) > order.indexOf(cursor) } ?: open[0])
    }

    void undo() {
        Map holder = bench.view?.locked ? null : undoable.poll()
        if (!holder)
            return
        bench.submit('restore', [targets: { holder.targets }])
        moveTo(holder.keys.find { tiles.tiles.containsKey(it) })
    }

    /** After a drag in the viewer the keys come back here, unless the user has turned to another object. */
    void afterPanning(MouseEvent event) {
        def viewer = bench.gui.viewer
        if (!root.scene || !Extension.tab.selected || !cursor || event.stillSincePress || !viewer.view.hover)
            return
        Platform.runLater {
            if (viewer.selectedObject?.getID()?.toString() == tiles.tiles[cursor]?.object)
                root.requestFocus()
        }
    }

    void describe() {
        List<Map> chosen = getChosen()
        boolean locked = bench.view?.locked
        tiles.mark(selected, deciding)
        description.text = wordsOn(chosen)
        setShown(description, chosen)
        List<Map> common = locked ? [] : verdictsOnAll(chosen)
        if (common != shownVerdicts)
            verdicts.children.setAll(common.collect { verdictButton(it) })
        shownVerdicts = common
        setShown(verdicts, common)
        setShown(others, chosen && !locked && chosen.every { it.is_lesion })
        drawing.disable = locked || !drawing.items
        undoButton.disable = locked || !undoable
        hint.text = hintFor(locked)
    }

    static String wordsOn(List<Map> chosen) {
        if (chosen.size() == 1)
            return "${chosen[0].number}  ${chosen[0].description}".trim()
        chosen ? "${chosen.size()} selected" : ''
    }

    static List<Map> verdictsOnAll(List<Map> chosen) {
        List<Map> onFirst = chosen[0]?.verdicts ?: []
        onFirst.findAll { verdict -> chosen.every { verdict in it.verdicts } }
    }

    String hintFor(boolean locked) {
        if (locked)
            return 'This case is signed. To change it, press Amend on the Sign out page.'
        if (!tiles.tiles)
            return 'To add a lesion, draw round it with QuPath\'s tools and name it.'
        root.focused ? 'Arrow keys move. Hold Shift to take several.' : 'Click a picture, or press F6, to use the keys.'
    }

    def verdictButton(Map verdict) {
        button("${KEY_NAMES[verdict.key] ?: verdict.key}  ${verdict.label}") { decide(verdict) }.tap { focusTraversable = false }
    }
}
