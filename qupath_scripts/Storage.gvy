// Reading and changing an image's objects, for the scripts and for `gastropath project --write`.

import qupath.lib.io.GsonTools
import qupath.lib.io.PathIO
import qupath.lib.objects.classes.PathClass

class Storage {
    /** QuPath answers a damaged data file with an empty image; reading the objects alone fails. */
    static read(entry) {
        try {
            def data = entry.readImageData()
            if (data.hierarchy.isEmpty())
                entry.readHierarchy()
            data.getServer()
            return data
        } catch (IOException | RuntimeException problem) {
            throw new IOException(
                "QuPath cannot open ${entry.imageName} (${problem.message}). Open that image in QuPath to mend it.")
        }
    }

    /** The file is written by gastropath/qupath/changes.py. Objects that it does not name are left alone. */
    static void change(hierarchy, String file) {
        Map changes = GsonTools.getInstance().fromJson(new File(file).getText('UTF-8'), Map)
        def added = changes.added ? PathIO.readObjects(new File(changes.added)) : []
        Map byId = hierarchy.getAllObjects(false).groupBy { it.getID().toString() }
        hierarchy.removeObjects(changes.removed.collectMany { byId.remove(it) ?: [] } as Set, true)
        hierarchy.rootObject.addChildObjects(added)
        byId.putAll(added.groupBy { it.getID().toString() })
        changes.edited.each { id, edit -> byId[id].each { update(it, edit) } }
        changes.children.each { id, children ->
            def biopsy = byId[id][0]
            def strays = children.collectMany { byId[it] }.findAll { !it.parent.is(biopsy) }
            strays.groupBy { it.parent }.each { parent, objects -> parent.removeChildObjects(objects) }
            biopsy.addChildObjects(strays)
        }
        hierarchy.fireHierarchyChangedEvent(Storage)
    }

    static void update(object, Map edit) {
        if (edit.name != null)
            object.name = edit.name ?: null
        if (edit.classification != null)
            object.pathClass = PathClass.fromString(edit.classification)
        edit.measurements.each { name, value ->
            value == null ? object.measurements.remove(name) : object.measurements.put(name, value)
        }
        edit.metadata.each { key, text -> text == null ? object.metadata.remove(key) : object.metadata.put(key, text) }
    }
}
