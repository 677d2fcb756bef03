package gastropath

import javafx.scene.control.Label
import javafx.scene.control.TextArea
import javafx.scene.layout.VBox
import qupath.fx.dialogs.Dialogs
import qupath.lib.gui.prefs.PathPrefs

/** The tab's options, which are the Analyse script's arguments. QuPath's preferences keep them. */
class Options {
    private static final TEXT = PathPrefs.createPersistentPreference('gastropath.options', '')

    static List<String> getLines() { (TEXT.get() ?: '').readLines()*.trim().findAll() }

    static void edit() {
        def area = new TextArea(TEXT.get()).tap { prefRowCount = 5 }
        def help = new Label('One a line, such as model=C:/models/glands, device=cuda or out=D:/reports')
        if (Dialogs.showConfirmDialog('Gastropath options', new VBox(8, help, area)))
            TEXT.set(area.text)
    }
}
