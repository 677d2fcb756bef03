package gastropath

import java.util.concurrent.Callable
import java.util.concurrent.ExecutionException
import java.util.concurrent.FutureTask
import java.util.concurrent.TimeUnit
import javafx.application.Platform
import javafx.scene.layout.VBox
import qupath.fx.dialogs.Dialogs
import qupath.lib.common.GeneralTools
import qupath.lib.gui.dialogs.ParameterPanelFX
import qupath.lib.objects.classes.PathClass
import qupath.lib.plugins.parameters.ParameterList

/** What jobs need of QuPath's window. Any thread may call it. */
class Window {
    static final String TITLE = 'Gastropath'
    private static boolean hasHidden

    final gui

    Window(gui) { this.gui = gui }

    /** Unlike QuPath's callOnApplicationThread, this passes on errors and "Kill running script". */
    static await(Closure action) {
        if (Platform.isFxApplicationThread())
            return action()
        def task = new FutureTask(action as Callable)
        Platform.runLater(task)
        try {
            task.get()
        } catch (ExecutionException wrapped) {
            throw wrapped.cause
        }
    }

    /** It only reads, so it need not wait behind the viewer's painting. */
    List getShown() { gui.allViewers.toArray()*.imageData.findAll() }

    boolean shows(data) { shown.any { it.is(data) } }

    /** The entry's data with its unsaved changes, if a viewer shows it. */
    def opened(project, entry) { project.is(gui.project) ? shown.find { project.getEntry(it) == entry } : null }

    /** QuPath copies the window's list to the project. */
    void editClassList(Closure<List> edit) {
        await {
            List edited = edit(gui.availablePathClasses.toList())
            if (!edited.equals(gui.availablePathClasses))
                gui.availablePathClasses.setAll(edited)
        }
    }

    /**
     * Hides those of the classes that the image has, once while QuPath runs, so that the user can show them again.
     * From 0.6 the flag only marks a class, and the user chooses whether marked ones hide or show.
     */
    void hideOnce(data, List<String> names) {
        if (hasHidden || !data.hierarchy.detectionObjects.any { it.getROI().point && it.pathClass.toString() in names })
            return
        hasHidden = true
        await {
            for (pathClass in names.collect { PathClass.fromString(it) })
                for (marked in [true, false])
                    if (!gui.overlayOptions.isPathClassHidden(pathClass))
                        gui.overlayOptions.setPathClassHidden(pathClass, marked)
        }
    }

    void refreshProject() { Platform.runLater { gui.refreshProject() } }

    /** The answers on each page, or null if the user cancelled. */
    List form(String title, List<Map> pages) {
        List<ParameterList> lists = pages.collect { parameters(it.fields) }
        boolean confirmed = await {
            def content = new VBox()
            lists.each { content.children.add(new ParameterPanelFX(it).pane) }
            Dialogs.showConfirmDialog(title, content)
        }
        confirmed ? lists*.getKeyValueParameters(false) : null
    }

    static ParameterList parameters(List<Map> fields) {
        def list = new ParameterList()
        for (field in fields)
            if (field.choices)
                list.addChoiceParameter(field.key, field.prompt, field.value, field.choices)
            else
                list.addStringParameter(field.key, field.prompt, field.value)
        list
    }

    /** Whether the system took the file. On Linux, Java's own way works only on some desktops. */
    static boolean open(File file) {
        try {
            if (GeneralTools.isLinux()) {
                def opener = new ProcessBuilder('xdg-open', file.absolutePath).redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD).start()
                return !opener.waitFor(2, TimeUnit.SECONDS) || opener.exitValue() == 0
            }
            java.awt.Desktop.desktop.open(file)
            true
        } catch (IOException | UnsupportedOperationException ignored) {
            false
        }
    }

    void say(String text) { Dialogs.showInfoNotification(TITLE, text) }

    void complain(String text) { Dialogs.showErrorNotification(TITLE, text) }
}
