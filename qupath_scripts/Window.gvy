// All that needs QuPath's window. It is compiled statically, so that tests can check its calls.

import groovy.transform.CompileStatic
import java.awt.image.BufferedImage
import java.util.concurrent.Callable
import java.util.concurrent.FutureTask
import javafx.application.Platform
import javafx.scene.control.ButtonType
import javafx.scene.control.ChoiceDialog
import javafx.scene.control.Dialog
import javafx.scene.control.ProgressBar
import javafx.scene.control.ScrollPane
import javafx.scene.control.Tab
import javafx.scene.control.TabPane
import javafx.stage.Modality
import qupath.fx.dialogs.Dialogs
import qupath.lib.gui.QuPathGUI
import qupath.lib.gui.dialogs.ParameterPanelFX
import qupath.lib.gui.tools.GuiTools
import qupath.lib.gui.viewer.QuPathViewer
import qupath.lib.images.ImageData
import qupath.lib.objects.PathObject
import qupath.lib.objects.classes.PathClass
import qupath.lib.plugins.parameters.ParameterList
import qupath.lib.projects.Project
import qupath.lib.projects.ProjectImageEntry

@CompileStatic
class Window {
    static final String TITLE = 'Gastropath'
    final QuPathGUI gui = QuPathGUI.getInstance()
    final Thread scriptThread = Thread.currentThread()
    final QuPathViewer viewer
    Dialog<ButtonType> waiting
    Dialog<String> question

    Window(Object imageData) { viewer = viewerOf(imageData) }

    /** "Run for project" works on copies that no viewer shows, and must meet no dialog. */
    boolean isInteractive() { viewer != null }

    boolean shows(Object imageData) { viewerOf(imageData) != null }

    QuPathViewer viewerOf(Object imageData) {
        gui.getAllViewers().find { QuPathViewer each -> each.getImageData().is(imageData) }
    }

    /** The entry's data with its unsaved changes, if a viewer shows it. "Run for project" ignores those. */
    ImageData<BufferedImage> opened(Project<BufferedImage> project, ProjectImageEntry<BufferedImage> entry) {
        for (QuPathViewer each : gui.getAllViewers())
            if (interactive && each.hasServer() && project.getEntry(each.getImageData()) == entry)
                return each.getImageData()
        null
    }

    /** QuPath copies the window's list to the project, on the window's thread. */
    void addClasses(List<PathClass> classes) {
        Platform.runLater {
            def missing = new ArrayList<PathClass>(classes)
            missing.removeAll(gui.getAvailablePathClasses())
            if (missing)
                gui.getAvailablePathClasses().addAll(missing)
        }
    }

    /** From 0.6 the flag only marks a class, and the user chooses whether marked ones hide or show. */
    void hide(List<PathClass> classes) {
        Platform.runLater {
            for (PathClass each : classes)
                for (boolean marked : [true, false])
                    if (!gui.getOverlayOptions().isPathClassHidden(each))
                        gui.getOverlayOptions().setPathClassHidden(each, marked)
        }
    }

    /** Unlike QuPath's callOnApplicationThread, this passes on errors and "Kill running script". */
    static <T> T await(Callable<T> action) {
        def task = new FutureTask<T>(action)
        Platform.runLater(task)
        task.get()
    }

    void refreshProject() { Platform.runLater { gui.refreshProject() } }

    void centre(PathObject object) {
        if (!interactive)
            return
        Platform.runLater {
            def roi = object.getROI()
            double across = roi.getBoundsWidth() / viewer.getView().getWidth()
            double down = roi.getBoundsHeight() / viewer.getView().getHeight()
            viewer.setDownsampleFactor(Math.max(1d, 2d * Math.max(across, down)))
            viewer.setCenterPixelLocation(roi.getCentroidX(), roi.getCentroidY())
        }
    }

    /** `done` is from 0 to 1, or negative where it is not known. */
    void progress(String stage, Number done) {
        if (!interactive)
            return
        Platform.runLater {
            if (waiting == null) {
                waiting = Dialogs.builder().title(TITLE).content(new ProgressBar(prefWidth: 320d))
                    .buttons(ButtonType.CANCEL).nonModal().build()
                waiting.setOnHidden { scriptThread.interrupt() }
                waiting.show()
            }
            waiting.setHeaderText(stage)
            ((ProgressBar) waiting.getDialogPane().getContent()).setProgress(done.doubleValue())
        }
    }

    static ParameterList parameters(List<Map> fields) {
        def list = new ParameterList()
        for (Map field : fields)
            if (field.choices)
                list.addChoiceParameter((String) field.key, (String) field.prompt, (String) field.value, (List<String>) field.choices)
            else
                list.addStringParameter((String) field.key, (String) field.prompt, (String) field.value)
        list
    }

    /** The answers on each page, or null if the user cancelled. */
    List<Map<String, Object>> form(String title, List<Map> pages) {
        close()
        List<ParameterList> lists = pages.collect { Map page -> parameters((List<Map>) page.fields) }
        Callable<Boolean> show = {
            def tabs = new TabPane(tabClosingPolicy: TabPane.TabClosingPolicy.UNAVAILABLE, prefWidth: 640d, prefHeight: 400d)
            for (int page = 0; page < pages.size(); page++) {
                def fields = new ScrollPane(new ParameterPanelFX(lists[page]).getPane())
                fields.setFitToWidth(true)
                tabs.getTabs().add(new Tab((String) pages[page].title, fields))
            }
            Dialogs.showConfirmDialog(title, tabs)
        } as Callable<Boolean>
        await(show) ? lists.collect { ParameterList list -> list.getKeyValueParameters(false) } : null
    }

    /** The choice, or null if the user cancelled. The viewer stays usable meanwhile. */
    String choose(String text, List<String> choices) {
        Callable<String> show = {
            def dialog = new ChoiceDialog<String>(choices[0], choices)
            dialog.initOwner(gui.getStage())
            dialog.initModality(Modality.NONE)
            dialog.setTitle(TITLE)
            dialog.setHeaderText(text)
            dialog.setX(gui.getStage().getX() + 20d)
            dialog.setY(gui.getStage().getY() + 120d)
            question = dialog
            dialog.showAndWait().orElse(null)
        } as Callable<String>
        await(show)
    }

    void say(String text, String file) {
        if (!interactive)
            return
        Dialogs.showInfoNotification(TITLE, text)
        if (file)
            GuiTools.openFile(new File(file))
    }

    void error(String text) {
        close()
        if (interactive)
            Dialogs.showErrorMessage(TITLE, text)
        else
            Dialogs.showErrorNotification(TITLE, text)
    }

    void close() {
        Platform.runLater {
            waiting?.setOnHidden(null)
            waiting?.close()
            waiting = null
            question?.close()
        }
    }
}
