// QuPath's start-up script under qupath_window.py. It answers a line of JSON for each that it reads.

import java.util.concurrent.Callable
import java.util.concurrent.FutureTask
import javafx.application.Platform
import javafx.scene.Parent
import javafx.scene.control.Labeled
import javafx.scene.control.ScrollPane
import javafx.scene.control.TextInputControl
import javafx.stage.Window

gui = qupath.lib.gui.QuPathGUI.getInstance()
gson = qupath.lib.io.GsonTools.getInstance()
shell = new GroovyShell(getClass().classLoader, new Binding(gui: gui))
compiled = [:]

/** The texts of all open windows, in order, with their middles on the screen. */
void describe(node, List found, ScrollPane scroller = null) {
    if (!node.visible)
        return
    if (node instanceof Labeled || node instanceof TextInputControl || node.styleClass.contains('arrow-button')) {
        def box = node.localToScreen(node.boundsInLocal)
        def port = scroller ? scroller.localToScreen(scroller.boundsInLocal) : null
        double y = node instanceof javafx.scene.control.TitledPane ? box.minY + 10 : box.centerY
        found << [
            text: node.hasProperty('text') ? node.text ?: '' : '', styles: node.styleClass.toList(), enabled: !node.disabled,
            selected: node.hasProperty('selected') ? node.selected : false, x: box.centerX as int, y: y as int,
            beyond: port == null ? 0 : y < port.minY + 8 ? -1 : y > port.maxY - 8 ? 1 : 0,
        ]
    }
    if (node instanceof Parent)
        node.childrenUnmodifiable.each { describe(it, found, node instanceof ScrollPane ? node : scroller) }
}

def answer(Map request) {
    if (request.code)
        return compiled.computeIfAbsent(request.code) { shell.parse(it) }.run()
    List found = []
    Window.windows.each { window ->
        describe(window.is(gui.stage) ? gui.analysisTabPane : window.scene.root, found)
    }
    found
}

Thread.startDaemon {
    System.in.eachLine('UTF-8') { line ->
        def task = new FutureTask({ answer(gson.fromJson(line, Map)) } as Callable)
        Platform.runLater(task)
        Map reply
        try {
            reply = [value: task.get()]
        } catch (problem) {
            reply = [error: problem.toString()]
        }
        System.out.println('probe:' + gson.toJson(reply).getBytes('UTF-8').encodeBase64())
    }
}
gui.stage.maximized = true
System.out.println('probe:' + '{}'.bytes.encodeBase64())
