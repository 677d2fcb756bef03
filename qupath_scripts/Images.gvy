package gastropath

import qupath.lib.images.ImageData

/** The images that one job works on: the one in hand, those in other viewers, and those that are only on disk. */
class Images {
    private static final int MOST_KEPT = 24
    /** Images that the tab read from disk, by their data file. Each has the state of that file beside it. */
    private static final Map<File, Map> KEPT = new LinkedHashMap(16, 0.75f, true)

    def project
    /** The image in hand, or null. */
    def current
    /** Null without QuPath's window. */
    Window window
    /** Whether the user looks on, so that the viewers' unsaved changes count. Not so under "Run for project". */
    boolean interactive
    /** Whether the job may write to the project. */
    boolean saving
    private final Map<String, ImageData> own = [:]

    String getCurrentId() { (current ? project?.getEntry(current)?.getID() : null) ?: '' }

    def entry(String id) {
        def found = project?.imageList?.find { it.getID() == id }
        if (!found)
            throw new IllegalStateException('An image was removed from the project meanwhile. Try again.')
        found
    }

    Map describe() {
        boolean inProject = project && (currentId || !current)
        List selected = current?.hierarchy?.selectionModel?.selectedObjects?.toList() ?: []
        [
            id: currentId, interactive: interactive, saving: saving,
            selected: selected.collect { it.getID().toString() },
            project: inProject ? project.path.toString() : null,
            entries: (inProject ? project.imageList : []).collect {
                [id: it.getID(), name: it.imageName, folder: it.entryPath.toString(), metadata: new HashMap(it.metadataMap)]
            },
        ]
    }

    /** A `passing` image is read for this moment only. */
    ImageData data(String id, boolean passing = false) {
        def inQuPath = held(id)
        if (inQuPath)
            return inQuPath
        if (passing)
            release()
        if (interactive && !passing)
            return kept(entry(id))
        own[id] ?= Storage.read(entry(id))
    }

    /** An image that no viewer shows is saved at once, since nothing else would keep the change. */
    void store(String id, String file, boolean save) {
        Map changes = Storage.load(file)
        if (!interactive)
            change(id, data(id), changes, save || id != currentId)
        else if (!saving)
            throw new IllegalStateException('QuPath is in read-only mode, so nothing can be stored.')
        else if (!changeShown(id, changes, save)) {
            changeKept(id, changes)
            if (held(id))  // it was opened just before the change was saved
                changeShown(id, Storage.load(file), true)
        }
    }

    void setMetadata(String id, List removed, Map values) {
        def entry = this.entry(id)
        onWindowThread {
            removed.each { entry.removeMetadataValue(it) }
            values.each { key, text -> entry.putMetadataValue(key, text) }
            if (saving)
                project.syncChanges()
        }
        window?.refreshProject()
    }

    void editClassList(Closure<List> edit) {
        if (window)
            window.editClassList(edit)
        else if (project && saving)
            project.pathClasses = edit(project.pathClasses)
    }

    /** Closes what this job alone has opened. */
    void release() {
        own.values().each { it.server.close() }
        own.clear()
    }

    static void forgetKept() {
        synchronized (KEPT) {
            KEPT.values().each { it.data.server.close() }
            KEPT.clear()
        }
    }

    /** The image as QuPath itself holds it, if it does. */
    private ImageData held(String id) {
        if (!interactive)
            return id == currentId ? current : null
        if (id)
            return window.opened(project, entry(id))
        if (!window.shows(current))
            throw new IllegalStateException('The image was closed while Gastropath was working, so nothing was stored.')
        current
    }

    private void change(String id, ImageData data, Map changes, boolean save) {
        Storage.change(data.hierarchy, changes)
        if (!data.imageType || data.imageType == ImageData.ImageType.UNSET)
            data.imageType = ImageData.ImageType.BRIGHTFIELD_H_E  // or QuPath would ask on each opening
        data.changed = true
        if (save && id && saving)
            entry(id).saveImageData(data)
    }

    /** False if no viewer shows it. It is one step on the window's thread, so the image cannot be closed midway. */
    private boolean changeShown(String id, Map changes, boolean save) {
        window.await {
            def data = held(id)
            if (data)
                change(id, data, changes, save)
            data != null
        }
    }

    /** After a failed save, the copy in memory no longer stands for the file. */
    private void changeKept(String id, Map changes) {
        def entry = this.entry(id)
        synchronized (KEPT) {
            def data = kept(entry)
            KEPT.remove(dataFile(entry))
            change(id, data, changes, true)
            KEPT[dataFile(entry)] = [data: data, stamp: stamp(entry)]
        }
    }

    private static ImageData kept(entry) {
        synchronized (KEPT) {
            def (file, stamp) = [dataFile(entry), stamp(entry)]
            if (KEPT[file]?.stamp != stamp)
                KEPT.put(file, [data: Storage.read(entry), stamp: stamp])?.data?.server?.close()
            if (KEPT.size() > MOST_KEPT)
                KEPT.remove(KEPT.keySet().first()).data.server.close()
            KEPT[file].data
        }
    }

    private static File dataFile(entry) { entry.entryPath.resolve('data.qpdata').toFile() }

    private static List stamp(entry) { dataFile(entry).with { [it.lastModified(), it.length()] } }

    private void onWindowThread(Closure action) { window ? window.await(action) : action() }
}
