package gastropath

import javafx.scene.control.Button
import javafx.scene.control.Label
import javafx.scene.control.MenuItem
import javafx.scene.control.ScrollPane
import javafx.scene.layout.HBox
import javafx.scene.layout.Priority
import javafx.scene.layout.Region

/** JavaFX's controls as the tab uses them. Underscores in users' text stay underscores. */
class Controls {
    private static final List TONES = ['plain', 'quiet', 'good', 'warning', 'alarm']

    /** It wraps, and is never cut short. */
    static Label text(String words, String... styles) {
        styled(new Label(text: words, wrapText: true, minHeight: Region.USE_PREF_SIZE, maxWidth: Double.MAX_VALUE), styles)
    }

    static Button button(String words, Closure action) {
        new Button(text: words, mnemonicParsing: false, onAction: { action() })
    }

    static MenuItem item(String words, Closure action) {
        new MenuItem(text: words, mnemonicParsing: false, onAction: { action() })
    }

    static ScrollPane scrolling(content) {
        new ScrollPane(content: content, fitToWidth: true, hbarPolicy: ScrollPane.ScrollBarPolicy.NEVER, focusTraversable: false)
    }

    static styled(node, String... styles) {
        node.styleClass.addAll(styles)
        node
    }

    static growing(node) {
        HBox.setHgrow(node, Priority.ALWAYS)
        node.maxWidth = Double.MAX_VALUE
        node
    }

    static unshrinking(node) {
        node.minWidth = Region.USE_PREF_SIZE
        node
    }

    static void setStyle(node, String style, boolean wanted) {
        if (wanted != node.styleClass.contains(style))
            wanted ? node.styleClass.add(style) : node.styleClass.remove(style)
    }

    static void setTone(node, String tone) { TONES.each { setStyle(node, it, it == tone) } }

    /** What is not shown takes no room. */
    static void setShown(node, shown) {
        node.visible = shown as boolean
        node.managed = shown as boolean
    }

    /** Changes only what differs, so that the cursor stays in its field. */
    static void setChildren(parent, List nodes) {
        parent.children.retainAll(nodes)
        nodes.eachWithIndex { node, int index ->
            if (index < parent.children.size() && parent.children[index].is(node))
                return
            parent.children.remove(node)
            parent.children.add(index, node)
        }
    }
}
