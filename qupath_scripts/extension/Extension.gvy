package gastropath

import groovy.transform.CompileStatic
import groovy.transform.stc.POJO
import javafx.beans.InvalidationListener
import javafx.beans.Observable
import javafx.event.ActionEvent
import javafx.event.EventHandler
import javafx.scene.control.Menu
import javafx.scene.control.MenuItem
import javafx.scene.control.SeparatorMenuItem
import javafx.scene.control.Tab
import javafx.scene.input.KeyCombination
import qupath.lib.gui.QuPathGUI
import qupath.lib.gui.extensions.QuPathExtension

/** Adds the menu and an empty tab. It uses nothing of Groovy's own, which would slow QuPath's start. */
@POJO
@CompileStatic
class Extension implements QuPathExtension, InvalidationListener, EventHandler<ActionEvent> {
    public static Tab tab
    private QuPathGUI gui
    private Thread watcher

    String getName() { 'Gastropath' }

    String getDescription() { 'Analysis, review and sign-out of gastric biopsies' }

    void installExtension(QuPathGUI gui) {
        this.gui = gui
        tab = new Tab('Gastropath')
        tab.setClosable(false)
        tab.selectedProperty().addListener(this)
        gui.getAnalysisTabPane().getTabs().add(tab)
        gui.projectProperty().addListener(this)
        gui.imageDataProperty().addListener(this)

        Menu menu = gui.getMenu('Extensions>Gastropath', true)
        add(menu, 'Show the tab', 'show_tab', 'Shortcut+Shift+G')
        add(menu, 'Analyse the case', 'analyse', 'F5')
        add(menu, 'Review', 'review', 'F6')
        add(menu, 'Sign out', 'sign_out', 'F7')
        add(menu, 'Next case', 'next_case', 'F8')
        menu.getItems().add(new SeparatorMenuItem())
        add(menu, 'Train a model\u2026', 'train', '')
        add(menu, 'Options\u2026', 'options', '')
        add(menu, 'Check the installation', 'doctor', '')
    }

    private void add(Menu menu, String text, String command, String keys) {
        MenuItem item = new MenuItem(text)
        item.setId(command)
        item.setOnAction(this)
        if (!keys.isEmpty() && Objects.isNull(gui.lookupAccelerator(keys)))
            item.setAccelerator(KeyCombination.valueOf(keys))
        menu.getItems().add(item)
    }

    void handle(ActionEvent event) { Workbench.getInstance().command(((MenuItem) event.getSource()).getId()) }

    void invalidated(Observable changed) {
        if (tab.isSelected())
            Workbench.getInstance()
        if (Objects.isNull(watcher)) {
            watcher = new Thread(new WatcherStart(), 'Gastropath start')
            watcher.setDaemon(true)
            watcher.start()
        }
    }
}

/** Starts Groovy off the window's thread. */
@POJO
@CompileStatic
class WatcherStart implements Runnable {
    void run() { Watcher.start() }
}
