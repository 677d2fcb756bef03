// Reading and changing an image's objects, for the scripts and for `gastropath project --write`.

import org.locationtech.jts.io.WKBReader
import org.locationtech.jts.io.WKBWriter
import qupath.lib.io.GsonTools
import qupath.lib.io.PathIO
import qupath.lib.objects.PathObjects
import qupath.lib.objects.classes.PathClass
import qupath.lib.roi.GeometryTools
import qupath.lib.roi.ROIs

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

    /** QuPath's GeoJSON takes seconds over the nuclei, so sets of points travel beside it as WKB. */
    static File pointsFile(File geojson, object) { new File("${geojson}.${object.getID()}.wkb") }

    static void export(Collection objects, File file) {
        def light = objects.collect { object ->
            def roi = object.getROI()
            if (!object.detection || !roi.point || roi.numPoints < 2)
                return object
            pointsFile(file, object).bytes = new WKBWriter().write(roi.geometry)
            def dot = ROIs.createPointsROI(roi.boundsX, roi.boundsY, roi.imagePlane)
            def standIn = PathObjects.createDetectionObject(dot, object.pathClass, object.measurementList)
            standIn.setID(object.getID())
            standIn.name = object.name
            standIn
        }
        PathIO.exportObjectsAsGeoJSON(file, light, PathIO.GeoJsonExportOptions.FEATURE_COLLECTION)
    }

    static void restorePoints(object, File points) {
        Map measurements = new LinkedHashMap(object.measurements)  // a new ROI clears them
        object.setROI(GeometryTools.geometryToROI(new WKBReader().read(points.bytes), object.getROI().imagePlane))
        object.measurements.putAll(measurements)
    }

    /** The file is written by gastropath/qupath/changes.py. */
    static Map load(String file) {
        Map changes = GsonTools.getInstance().fromJson(new File(file).getText('UTF-8'), Map)
        def geojson = changes.added ? new File(changes.added) : null
        changes.added = geojson ? PathIO.readObjects(geojson) : []
        for (object in changes.added)
            if (object.getROI().point && pointsFile(geojson, object).file)
                restorePoints(object, pointsFile(geojson, object))
        changes
    }

    /** Objects that `changes` does not name are left alone. One event at the end makes it one step to undo. */
    static void change(hierarchy, Map changes) {
        synchronized (hierarchy) {
            Map byId = hierarchy.getAllObjects(false).groupBy { it.getID().toString() }
            Set removed = changes.removed.collectMany { byId.remove(it) ?: [] }
            def orphans = removed.collectMany { it.childObjects }.findAll { !removed.contains(it) }
            detach(removed + orphans)
            hierarchy.rootObject.addChildObjects(changes.added + orphans)
            byId.putAll(changes.added.groupBy { it.getID().toString() })
            changes.edited.each { id, edit -> byId[id].each { update(it, edit) } }
            changes.children.each { id, children ->
                def biopsy = byId[id][0]
                def strays = children.collectMany { byId[it] }.findAll { !it.parent.is(biopsy) }
                detach(strays)
                biopsy.addChildObjects(strays)
            }
            if (hierarchy.selectionModel.selectedObjects.any { removed.contains(it) })
                hierarchy.selectionModel.clearSelection()
        }
        hierarchy.fireHierarchyChangedEvent(Storage)
    }

    static void detach(Collection objects) {
        objects.groupBy { it.parent }.each { parent, children -> parent.removeChildObjects(children) }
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
