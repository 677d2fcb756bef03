package gastropath

import javafx.beans.value.ChangeListener
import qupath.lib.gui.QuPathGUI

/** What has to happen whether or not the tab was ever shown: locking the project, and noticing our findings. */
class Watcher {
    static void start() {
        def gui = QuPathGUI.getInstance()
        def window = new Window(gui)
        def lock = new ProjectLock()
        List<String> hidden = Python.ofExtension().installation.hiddenClasses
        def onProject = { lock.follow(gui.project) }
        def onImage = {
            def data = gui.imageData
            if (!data?.hierarchy?.detectionObjects?.any { it.measurements.containsKey('Model call') })
                return
            window.hideOnce(data, hidden)
            Workbench.getInstance()
        }
        Window.await {
            gui.projectProperty().addListener({ property, old, now -> onProject() } as ChangeListener)
            gui.imageDataProperty().addListener({ property, old, now -> onImage() } as ChangeListener)
            onProject()
            onImage()
        }
    }
}
