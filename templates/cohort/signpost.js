location.replace(document.getElementById("worklist").href + location.hash);
